#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"

namespace nvmebalance {

void advise_on_units(std::span<const UnitPlan> units, AdviceList& advice_list) {
  for (const UnitPlan& unit : units) {
    if (!unit.obstacle || unit.obstacle == UnitObstacle::Idle) continue;
    advice_list.remarks.push_back({.controller = unit.controllers.empty() ? "" : unit.controllers.front(),
                                   .id = "unit-left-alone",
                                   .text = fmt::format("The policy lists {}, but it keeps the CPUs that it has: {}.",
                                                       printable(unit.name), explanation_of(*unit.obstacle))});
  }
}

}  // namespace nvmebalance
