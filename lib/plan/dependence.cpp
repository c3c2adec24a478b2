#include "plan/dependence.hpp"

#include <algorithm>

#include "plan/positions.hpp"

namespace nvmebalance {
namespace {

bool queue_depends_on_load(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                           const QueueLoad& load) {
  if (!load.queue->vector || load.is_admin() || load.cpus.empty()) return false;
  const Vector& vector = *load.queue->vector;
  const Positions planned{context, desired, When::Planned};
  const CpuSet involved = load.cpus | planned.of(vector);
  if (spans_nodes(context.processors, involved)) return true;
  if (view.strategy == Strategy::Spread) return false;
  if (vector.thread && desired.held(*vector.thread)) return true;

  const auto is_on_the_same_core = [&](CpuId cpu) {
    return context.distances.between(involved.front(), cpu) <= Distances::same_core;
  };
  if (std::ranges::all_of(involved, is_on_the_same_core) || !desired.may_change(vector.affinity)) return false;
  // One that is probably managed moves only across nodes.
  return !desired.is_managed(vector).value_or(planned.cpus(vector.affinity) == load.cpus);
}

}  // namespace

bool depends_on_load(const PlanContext& context, const DesiredState& desired) {
  return std::ranges::any_of(context.views, [&](const ControllerView& view) {
    if (!view.is_placeable()) return false;
    if (view.is_tcp()) {
      return spans_nodes(context.processors, context.processors.online) || context.policy.irreversible;
    }
    return std::ranges::any_of(
        view.queues, [&](const QueueLoad& load) { return queue_depends_on_load(context, desired, view, load); });
  });
}

}  // namespace nvmebalance
