#include "plan/summary.hpp"

#include "plan/finisher.hpp"

namespace nvmebalance {

Reason reason_to_stay(const DesiredState& desired, const ControllerView& view, const QueueLoad& load,
                      const std::optional<SettingId>& lever, Reason without_lever) {
  if (!view.controller->is_live()) return Reason::NotLive;
  if (view.strategy == Strategy::Ignore) return Reason::Ignored;
  if (load.queue->polled) return Reason::Polled;
  if (!lever) return without_lever;
  if (desired.is_yielded(*lever)) return Reason::Yielded;
  if (desired.vetoes().contains(*lever)) return Reason::Guarded;
  return view.activity && !load.is_busy() && !load.is_admin() ? Reason::Idle : Reason::InPlace;
}

ControllerPlan summarise(const PlanContext& context, const DesiredState& desired, const ControllerView& view) {
  const auto locality = [&](When when) {
    return view.controller->is_live() ? view.finisher->locality({context, desired, when}, view) : Locality{};
  };
  ControllerPlan plan{
      .node = view.node,
      .effective_node = view.effective_node,
      .strategy = view.strategy,
      .submitters_source = view.activity ? view.activity->source : ActivitySource::None,
      .submitters = main_cpus(view.submitted),
      .submitters_by_node = context.shares(view.submitted),
      .idle = view.activity && !view.is_busy(),
      .now = locality(When::Now),
      .planned = locality(When::Planned),
      .work_by_node = context.shares(Positions{context, desired, When::Now}.handlers(view)),
  };
  if (view.activity && plan.submitters_source != ActivitySource::Supposed) {
    plan.rate = view.activity->is_between_bursts ? view.activity->throughput.both().requests : view.rate;
  }
  plan.queues.reserve(view.queues.size());
  for (const QueueLoad& load : view.queues) {
    plan.queues.push_back(view.finisher->summarise(context, desired, view, load));
  }
  return plan;
}

}  // namespace nvmebalance
