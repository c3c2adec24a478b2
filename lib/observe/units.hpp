#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fs/root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// The requests of one control group over a sample.
struct CgroupLoad {
  std::vector<int> threads;                   // some that submitted; they may have ended
  std::map<std::string, CpuRates> submitted;  // by controller
};

using CgroupLoads = std::map<std::uint64_t, CgroupLoad>;  // by the kernel's id of the group

// Finds the service, container or virtual machine behind a control group, and the CPUs of its cpuset.
class Units {
 public:
  explicit Units(const Root& root) : root_{&root} {}

  // Fills `units` of those controllers that `activity` has.
  void sample(const CgroupLoads& loads, Activity& activity);

 private:
  struct Unit {
    std::string name;             // empty for the root group
    std::string group;            // the directory of the group that submits
    bool is_in_subgroup = false;  // that group is below the unit's own
  };

  [[nodiscard]] std::optional<Unit> unit_of(int thread) const;

  const Root* root_;
  std::map<std::uint64_t, Unit> known_;  // those of the last sample, for a group whose threads all end too soon
};

}  // namespace nvmebalance
