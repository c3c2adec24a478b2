#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/activity.hpp"

namespace nvmebalance::report {

struct UnitShare {
  std::string name;
  double share = 0;  // of all requests to the controllers
  CpuRates submitted;
  CpuSet confined_to;  // empty if it may run anywhere
};

// The units that submit most to these controllers together, the busiest first.
[[nodiscard]] std::vector<UnitShare> busiest_units(const Activity& activity, std::span<const std::string> controllers);

}  // namespace nvmebalance::report
