#include "trial/unit_placement.hpp"

#include <fmt/format.h>

#include <array>

#include "base/text.hpp"
#include "discover/cgroup/unit_groups.hpp"
#include "plan/shares.hpp"

namespace nvmebalance {

Result<std::string> whole_unit_name(const std::string& name) {
  if (name.empty() || name.find_first_of("*?[/") != std::string::npos || name.ends_with(".slice")) {
    return failure("--unit", quote(name) + " is not the name of one service or scope");
  }
  return is_unit_with_tasks(name) ? name : name + ".service";
}

CpuSet far_cpus_of(const UnitPlan& unit, const Activity& activity, const Processors& processors) {
  constexpr double most = 0.7;
  CpuRates submitted;
  for (const std::string& name : unit.controllers)
    add(submitted, activity.controllers.at(name).units.at(unit.name).submitted);
  const auto node = leader(by_node(processors, submitted), most);
  return node && node != unit.node ? processors.online_cpus_of(*node) - processors.isolated : CpuSet{};
}

Result<OneShot> place_unit(Engine& engine, const Activity& activity, const std::string& unit) {
  engine.read({});
  OneShot done{.snapshot = engine.snapshot(), .plan = engine.replan(activity, {})};
  if (!done.snapshot.applications.has_cpusets) {
    return failure(printable(unit), "placing a unit takes cgroup v2 with the cpuset controller");
  }
  if (done.plan.units.empty()) return failure(printable(unit), "no such service or scope is running");
  const UnitPlan& plan = done.plan.units.front();
  if (plan.obstacle && stops_a_trial(*plan.obstacle)) {
    return failure(printable(unit), fmt::format("nothing was tried: {}", explanation_of(*plan.obstacle)));
  }

  const std::array change{
      Change{.setting = {SettingKind::UnitCpus, unit, ""}, .to = plan.cpus.list(), .reason = Reason::NearDrives}};
  engine.write(change, {});
  engine.collect_writes({}, Time::clock::now() + longest_write);
  done.outcomes = engine.take_events().outcomes;
  if (done.outcomes.back().status != Outcome::Status::Written) done.error = done.outcomes.back().error;
  return done;
}

}  // namespace nvmebalance
