#include "plan/feedback.hpp"

#include <algorithm>

#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

// The others are orders from the policy, or have no bearing on speed.
bool is_made_for_gain(Reason reason) {
  using enum Reason;
  return reason == FollowSubmitters || reason == Spread || reason == CompleteAtHome || reason == FollowWorker ||
         reason == NicNode;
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
  history.guard.note_samples(samples, now);
}

void learn_from_write(History& history, const Snapshot& snapshot, const Change& change, Time now) {
  history.pacing.note_written(change.setting, now);
  history.guard.note_written(change.setting);
  if (is_made_for_gain(change.reason)) {
    history.guard.note_move(change.setting, change.controller, value_to_undo(snapshot, change), now);
  }
}

bool needs_samples(const History& history, const Plan& plan, Time now) {
  return history.guard.is_judging() || (!plan.withheld.empty() && history.pacing.awaits_any(now));
}

}  // namespace nvmebalance
