#pragma once

#include <map>
#include <string>

#include "base/time.hpp"

namespace nvmebalance {

// How long a unit keeps all CPUs after it has been widened. The wait grows while its narrow spells stay short.
class Widenings {
 public:
  void note(const std::string& unit, Time now);
  [[nodiscard]] bool is_waiting(const std::string& unit, Time now) const;

 private:
  struct Wait {
    Time until;
    Duration length{};
  };

  std::map<std::string, Wait> waits_;
};

}  // namespace nvmebalance
