#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fs/root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// The requests of one control group over a sample.
struct CgroupLoad {
  std::vector<int> threads;                    // some that submitted; they may have ended
  std::map<std::string, CpuRates> submitted;   // by controller
  std::map<std::string, double> written_back;  // by controller: what kernel threads submit for it
};

using CgroupLoads = std::map<std::uint64_t, CgroupLoad>;  // by the kernel's id of the group

// Finds the service, container or virtual machine behind a control group, the CPUs of its cpuset, and the
// nodes of its memory.
class Units {
 public:
  explicit Units(const Root& root) : root_{&root} {}

  // Fills `units` of the activity, and of those controllers that it has.
  void sample(const CgroupLoads& loads, Activity& activity);

 private:
  struct Unit {
    std::string name;       // empty for the root group
    std::string group;      // the directory of the group that submits
    std::string own_group;  // that of the unit itself, which is the same or above it
    std::string pod;
  };

  [[nodiscard]] static Unit unit_at(std::string_view path);
  [[nodiscard]] std::optional<Unit> unit_of(int thread) const;
  [[nodiscard]] Unit unit_with_id(std::uint64_t id) const;

  const Root* root_;
  std::map<std::uint64_t, Unit> known_;  // those of the last sample, for a group whose threads all end too soon
};

}  // namespace nvmebalance
