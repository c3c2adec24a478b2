#include "plan/feedback.hpp"

#include <algorithm>

#include "plan/headroom.hpp"
#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

// The guard judges only these moves. The others are orders from the policy, or have no bearing on speed.
bool is_made_for_gain(Reason reason) {
  using enum Reason;
  return reason == FollowSubmitters || reason == Spread || reason == CompleteAtHome || reason == FollowWorker ||
         reason == NicNode || reason == Overloaded;
}

bool has_time_to_spare(const Snapshot& snapshot, const Activity& activity, const SettingId& id) {
  const Controller* controller = snapshot.controller_of(id);
  const auto setting = snapshot.settings.find(id);
  if (!controller || setting == snapshot.settings.end()) return false;
  const auto seen = activity.controllers.find(controller->name);
  if (seen == activity.controllers.end()) return false;
  // The work must have been seen there, or a sample from before the move or from a pause would do.
  const CpuSet cpus = setting->second.cpus();
  const auto runs_there = [&](const auto& queue) {
    return total(queue.second.handled) >= least_busy_rate && share_outside(queue.second.handled, cpus) <= 0;
  };
  const auto is_unsaturated = [&](CpuId cpu) {
    const auto busy = activity.cpu_busy.find(cpu);
    return busy != activity.cpu_busy.end() && busy->second <= roomy_share;
  };
  return std::ranges::all_of(cpus, is_unsaturated) && std::ranges::any_of(seen->second.queues, runs_there);
}

}  // namespace

void learn_from_sample(History& history, const Snapshot& snapshot, const Activity& activity, const Plan& plan,
                       Time now) {
  std::map<std::string, LoadSample> samples;
  LoadSample fabric{.seconds = activity.seconds};
  CpuRates fabric_submitters;
  for (std::size_t index = 0; index < plan.controllers.size(); ++index) {
    const Controller& controller = snapshot.controllers.at(index);
    const auto seen = activity.controllers.find(controller.name);
    if (seen == activity.controllers.end()) continue;
    samples[controller.name] = {seen->second.throughput, plan.controllers[index].submitters_by_node, activity.seconds};
    if (!controller.connection) continue;
    fabric.throughput = fabric.throughput + seen->second.throughput;
    add(fabric_submitters, seen->second.submitted);
  }
  fabric.submitters = by_node(snapshot.processors, fabric_submitters);
  samples[""] = std::move(fabric);
  // A unit's sample names no submitters: they are what its move changes, and the guard compares only like with like.
  for (const UnitPlan& unit : plan.units) {
    LoadSample sample{.seconds = activity.seconds};
    for (const std::string& name : unit.controllers) sample.throughput = sample.throughput + samples[name].throughput;
    samples[unit.name] = std::move(sample);
  }
  history.guard.note_samples(samples, now);
  history.evictions.note_sample([&](const SettingId& id) { return has_time_to_spare(snapshot, activity, id); });
}

void learn_from_write(History& history, const Snapshot& snapshot, const Change& change, Time now) {
  history.pacing.note_written(change.setting, now);
  history.guard.note_written(change.setting);
  if (change.reason == Reason::Overloaded) {
    history.evictions.note_move(change.setting, CpuSet::list_or_empty(value_to_undo(snapshot, change)), now);
  }
  const std::string& unit = change.setting.device;
  if (change.reason == Reason::NearDrives) history.guard.note_move(change.setting, unit, "", now);
  if (change.reason == Reason::ShortOfCpu || change.reason == Reason::NoBetterNode) {
    history.widenings.note(unit, now);
    history.short_of_cpu.erase(unit);
  }
  if (is_made_for_gain(change.reason)) {
    history.guard.note_move(change.setting, change.controller, value_to_undo(snapshot, change), now);
  }
}

bool needs_samples(const History& history, const Plan& plan, Time now) {
  return history.guard.is_judging() || (!plan.withheld.empty() && history.pacing.awaits_any(now));
}

}  // namespace nvmebalance
