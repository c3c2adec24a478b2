#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/time.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// Remembers where a load comes from across its pauses. A burst is over before a move has been wanted for long enough,
// so without this it would never be placed. A load that has come only once or twice is not expected back.
class BurstMemory {
 public:
  // Takes every sample, short ones too.
  void note(const Activity& seen, Time now);
  // Gives each controller that is between two bursts the submitters of its recent ones.
  void fill_pauses(Activity& activity, Time now) const;

 private:
  struct Load {
    ControllerActivity typical;  // recent bursts weigh most
    double seconds = 0;          // the weight of `typical`
    double wire_bytes = 0;       // per second, pauses included
    Time last_busy;
    Time::duration longest_pause{};
    unsigned pauses = 0;
    bool is_pausing = false;

    [[nodiscard]] bool is_expected_back(Time now) const;
  };

  void note_traffic(const Activity& seen, Time now);

  std::map<std::string, Load> loads_;        // by controller
  std::map<std::string, double> nic_bytes_;  // per second, over the same time as `wire_bytes`
  std::optional<Time> noted_at_;
};

}  // namespace nvmebalance
