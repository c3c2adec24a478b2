#include "plan/pcie/finisher.hpp"

#include <algorithm>

#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/summary.hpp"

namespace nvmebalance {
namespace {

bool queue_depends_on_load(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                           const QueueLoad& load) {
  if (!load.queue->vector || load.is_admin() || load.cpus.empty()) return false;
  const Vector& vector = *load.queue->vector;
  const Positions planned{context, desired, When::Planned};
  const CpuSet involved = load.cpus | planned.of(vector);
  if (spans_nodes(context.processors, involved)) return true;
  if (context.distances.spans(Level::Cache, involved) && may_send_completions_home(desired, view)) return true;
  if (view.strategy == Strategy::Spread) return false;
  if (vector.thread && desired.held(*vector.thread)) return true;
  // A move between the threads of one core gains too little to be worth watching for.
  if (!context.distances.spans(Level::Core, involved)) return false;
  if (desired.is_managed(vector) == true) return desired.may_change(vector_lever(desired, view, vector));
  return desired.may_change(vector.affinity) && !vector.foreign_sharers && !view.controller->behind_vmd;
}

}  // namespace

std::vector<std::optional<SettingId>> InterruptFinisher::settings(const PlanContext& /*context*/,
                                                                  const DesiredState& desired,
                                                                  const ControllerView& view) const {
  std::vector<std::optional<SettingId>> ids;
  for (const Queue& queue : view.controller->queues) {
    if (!queue.vector || queue.cpus.empty()) continue;
    ids.push_back(vector_lever(desired, view, *queue.vector));
  }
  return ids;
}

bool InterruptFinisher::depends_on_load(const PlanContext& context, const DesiredState& desired,
                                        const ControllerView& view) const {
  return std::ranges::any_of(
      view.queues, [&](const QueueLoad& load) { return queue_depends_on_load(context, desired, view, load); });
}

CpuRates InterruptFinisher::handler(const Positions& positions, const ControllerView& /*view*/,
                                    const QueueLoad& load) const {
  if (load.queue->polled) return load.submitted.empty() ? evenly(load.cpus) : load.submitted;
  if (!load.queue->vector) return load.handled;
  const Vector& vector = *load.queue->vector;
  const bool vector_moves = positions.changes(vector.affinity) || positions.changes(vector.managed_cpu);
  // The kernel puts the thread back on the vector's CPU whenever that moves, and when it first fires.
  const CpuSet thread = vector_moves ? CpuSet{} : positions.cpus(vector.thread);
  const CpuSet at = thread.size() == 1 ? thread : positions.of(vector);
  const bool measurement_holds = !load.handled.empty() && !vector_moves && !positions.changes(vector.thread);
  if (at.size() != 1 && measurement_holds) return load.handled;
  // The kernel has picked one CPU of the mask, and does not say which.
  const bool is_unknown = vector.effective.empty() && positions.desired.is_managed(vector) == true;
  return is_unknown && spans_nodes(positions.context.processors, at) ? CpuRates{} : evenly(at);
}

Locality InterruptFinisher::locality(const Positions& positions, const ControllerView& view) const {
  return handler_locality(positions, view, Part::Interrupt);
}

std::string_view InterruptFinisher::how_to_spread(const Snapshot& /*snapshot*/) const {
  return "A drive with more queues spreads its interrupts over more CPUs: lower nvme.write_queues and nvme.poll_queues "
         "if they are set.";
}

QueuePlan InterruptFinisher::summarise(const PlanContext& context, const DesiredState& desired,
                                       const ControllerView& view, const QueueLoad& load) const {
  if (!load.queue->vector) return Finisher::summarise(context, desired, view, load);
  QueuePlan plan{.id = load.queue->id};
  const Vector& vector = *load.queue->vector;
  const Positions now{context, desired, When::Now};
  const Positions planned{context, desired, When::Planned};
  plan.managed = desired.is_managed(vector);
  plan.move_pending = now.is_moving(vector);
  plan.runs_on = now.of(vector);
  plan.planned = planned.of(vector);

  std::optional<SettingId> lever = vector_lever(desired, view, vector);
  if (vector.foreign_sharers || view.controller->behind_vmd) lever.reset();
  if (plan.managed == true && now.cpus(vector.thread).size() == 1) plan.runs_on = now.cpus(vector.thread);
  if (plan.managed == true && planned.cpus(vector.thread).size() == 1 && !planned.changes(vector.managed_cpu)) {
    plan.planned = planned.cpus(vector.thread);
  }
  plan.reason = desired.reason_to_change(lever).value_or(
      reason_to_stay(desired, view, load, lever, plan.managed == true ? Reason::KernelManaged : Reason::NoLever));
  return plan;
}

}  // namespace nvmebalance
