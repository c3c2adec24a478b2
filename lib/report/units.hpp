#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "report/report.hpp"

namespace nvmebalance::report {

struct UnitShare {
  std::string name;
  double share = 0;  // of all requests to the controllers
  CpuRates submitted;
  CpuSet confined_to;  // empty if it may run anywhere
  double written_back = 0;
};

// The units that submit most to these controllers together, the busiest first.
[[nodiscard]] std::vector<UnitShare> busiest_units(const Activity& activity, std::span<const std::string> controllers);

// Shares by node, over all the controllers that a unit uses. Each is empty if it is unknown.
struct UnitPlace {
  std::string pod;
  std::map<NodeId, double> runs, memory, drives;
};

[[nodiscard]] UnitPlace place_of(const Report& report, const std::string& unit);
// "runs on node 1, memory on nodes 0 and 1, drives on node 0"
[[nodiscard]] std::string place_text(const UnitPlace& place);

}  // namespace nvmebalance::report
