#include "plan/shares.hpp"
#include "report/json_parts.hpp"
#include "report/units.hpp"

namespace nvmebalance::report {
namespace {

Json shares_or_null(const std::map<NodeId, double>& shares) { return shares.empty() ? Json() : shares_json(shares); }

}  // namespace

Json units_json(const Report& report, const std::string& controller) {
  const auto seen = report.activity.controllers.find(controller);
  if (seen == report.activity.controllers.end() || seen->second.source != ActivitySource::Bpf) return {};
  Json units = Json::array();
  for (const UnitShare& unit : busiest_units(report.activity, {&controller, 1})) {
    const UnitPlace place = place_of(report, unit.name);
    units.push_back({{"name", unit.name},
                     {"share", share_json(unit.share)},
                     {"cpus", main_cpus(unit.submitted).list()},
                     {"confined_to", or_null(unit.confined_to.list())},
                     {"pod", or_null(place.pod)},
                     {"runs_by_node", shares_or_null(place.runs)},
                     {"memory_by_node", shares_or_null(place.memory)},
                     {"drives_by_node", shares_or_null(place.drives)}});
  }
  return units;
}

Json applications_json(const Plan& plan) {
  Json units = Json::array();
  for (const UnitPlan& unit : plan.units) {
    units.push_back({{"unit", unit.name},
                     {"node", or_null(unit.node)},
                     {"allowed_cpus", unit.obstacle ? Json() : Json(unit.cpus.list())},
                     {"obstacle", unit.obstacle ? Json(name_of(*unit.obstacle)) : Json()}});
  }
  return units;
}

}  // namespace nvmebalance::report
