#include "plan/summary.hpp"

#include "plan/locality.hpp"

namespace nvmebalance {
namespace {

// The CPUs that do a fair part of the work: a stray request would make a list that says nothing.
CpuSet main_cpus(const CpuRates& rates) {
  constexpr double least_share_of_busiest = 0.02;
  double most = 0;
  for (const auto& [cpu, rate] : rates) most = std::max(most, rate);
  CpuSet cpus;
  for (const auto& [cpu, rate] : rates) {
    if (rate >= least_share_of_busiest * most) cpus.insert(cpu);
  }
  return cpus;
}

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

QueuePlan pcie_queue(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                     const QueueLoad& load) {
  QueuePlan plan{.id = load.queue->id};
  if (!load.queue->vector) {
    plan.reason = reason_to_stay(desired, view, load, {}, Reason::NoLever);
    return plan;
  }
  const Vector& vector = *load.queue->vector;
  const Positions now{context, desired, When::Now};
  const Positions planned{context, desired, When::Planned};
  plan.managed = desired.is_managed(vector);
  plan.move_pending = now.is_moving(vector);
  plan.runs_on = now.of(vector);
  plan.planned = planned.of(vector);

  std::optional<SettingId> lever = plan.managed == true ? vector.thread : vector.affinity;
  if (vector.foreign_sharers || view.controller->behind_vmd) lever.reset();
  if (plan.managed == true && now.cpus(vector.thread).size() == 1) plan.runs_on = now.cpus(vector.thread);
  if (plan.managed == true && planned.cpus(vector.thread).size() == 1) plan.planned = planned.cpus(vector.thread);
  plan.reason = desired.reason_to_change(lever).value_or(
      reason_to_stay(desired, view, load, lever, plan.managed == true ? Reason::KernelManaged : Reason::NoLever));
  return plan;
}

QueuePlan tcp_queue(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                    const QueueLoad& load) {
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  const std::optional<SettingId> io_cpu = context.policy.irreversible ? load.queue->io_cpu : std::nullopt;
  const std::optional<SettingId> lever = workers.unbound ? workers.cpus : io_cpu;
  QueuePlan plan{.id = load.queue->id,
                 .runs_on = main_cpus(Positions{context, desired, When::Now}.handler(view, load)),
                 .planned = main_cpus(Positions{context, desired, When::Planned}.handler(view, load))};
  // Under an unchanged mask, an unbound worker changes node with its flow.
  const auto nodes_of = [&](const CpuSet& cpus) { return context.nearest(context.processors.online, cpus); };
  const bool follows_flow = workers.unbound && load.is_busy() && nodes_of(plan.runs_on) != nodes_of(plan.planned);
  plan.reason = desired.reason_to_change(lever).value_or(
      follows_flow ? Reason::FollowSubmitters : reason_to_stay(desired, view, load, lever, Reason::WorkerFixed));
  return plan;
}

}  // namespace

ControllerPlan summarise(const PlanContext& context, const DesiredState& desired, const ControllerView& view) {
  ControllerPlan plan{
      .node = view.node,
      .effective_node = view.effective_node,
      .strategy = view.strategy,
      .submitters_source = view.activity ? view.activity->source : ActivitySource::None,
      .submitters = main_cpus(view.submitted),
      .submitters_by_node = context.shares(view.submitted),
      .idle = view.activity && !view.is_busy(),
      .now = locality_of(context, view, {context, desired, When::Now}),
      .planned = locality_of(context, view, {context, desired, When::Planned}),
      .work_by_node = context.shares(Positions{context, desired, When::Now}.handlers(view)),
  };
  if (view.activity && plan.submitters_source != ActivitySource::Supposed) plan.rate = view.rate;
  plan.queues.reserve(view.queues.size());
  for (const QueueLoad& load : view.queues) {
    plan.queues.push_back((view.is_tcp() ? tcp_queue : pcie_queue)(context, desired, view, load));
  }
  return plan;
}

}  // namespace nvmebalance
