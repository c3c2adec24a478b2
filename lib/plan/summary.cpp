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

Reason reason_to_stay(const Wishes& wishes, const Subject& subject, const QueueLoad& load,
                      const std::optional<SettingId>& lever, Reason without_lever) {
  if (!subject.controller->is_live()) return Reason::NotLive;
  if (subject.strategy == Strategy::Ignore) return Reason::Ignored;
  if (load.queue->polled) return Reason::Polled;
  if (!lever) return without_lever;
  if (wishes.is_yielded(*lever)) return Reason::Yielded;
  if (wishes.vetoes().contains(*lever)) return Reason::Guarded;
  return subject.activity && !load.is_busy() && !load.is_admin() ? Reason::Idle : Reason::InPlace;
}

QueuePlan pcie_queue(const Situation& situation, const Wishes& wishes, const Subject& subject, const QueueLoad& load) {
  QueuePlan plan{.id = load.queue->id};
  if (!load.queue->vector) {
    plan.reason = reason_to_stay(wishes, subject, load, {}, Reason::NoLever);
    return plan;
  }
  const Vector& vector = *load.queue->vector;
  const Positions now{situation, wishes, When::Now};
  const Positions planned{situation, wishes, When::Planned};
  plan.managed = wishes.is_managed(vector);
  plan.move_pending = now.is_moving(vector);
  plan.runs_on = now.of(vector);
  plan.planned = planned.of(vector);

  std::optional<SettingId> lever = plan.managed == true ? vector.thread : vector.affinity;
  if (vector.foreign_sharers || subject.controller->behind_vmd) lever.reset();
  if (plan.managed == true && now.cpus(vector.thread).size() == 1) plan.runs_on = now.cpus(vector.thread);
  if (plan.managed == true && planned.cpus(vector.thread).size() == 1) plan.planned = planned.cpus(vector.thread);
  plan.reason = wishes.reason_to_change(lever).value_or(
      reason_to_stay(wishes, subject, load, lever, plan.managed == true ? Reason::KernelManaged : Reason::NoLever));
  return plan;
}

QueuePlan tcp_queue(const Situation& situation, const Wishes& wishes, const Subject& subject, const QueueLoad& load) {
  const TcpWorkers& workers = situation.snapshot.tcp_workers;
  const std::optional<SettingId> io_cpu = situation.policy.irreversible ? load.queue->io_cpu : std::nullopt;
  const std::optional<SettingId> lever = workers.unbound ? workers.cpus : io_cpu;
  QueuePlan plan{.id = load.queue->id,
                 .runs_on = main_cpus(Positions{situation, wishes, When::Now}.handler(subject, load)),
                 .planned = main_cpus(Positions{situation, wishes, When::Planned}.handler(subject, load))};
  // Under an unchanged mask, an unbound worker changes node with its flow.
  const auto nodes_of = [&](const CpuSet& cpus) { return situation.nearest(situation.processors.online, cpus); };
  const bool follows_flow = workers.unbound && load.is_busy() && nodes_of(plan.runs_on) != nodes_of(plan.planned);
  plan.reason = wishes.reason_to_change(lever).value_or(
      follows_flow ? Reason::FollowSubmitters : reason_to_stay(wishes, subject, load, lever, Reason::WorkerFixed));
  return plan;
}

}  // namespace

ControllerPlan summarise(const Situation& situation, const Wishes& wishes, const Subject& subject) {
  ControllerPlan plan{
      .node = subject.node,
      .effective_node = subject.effective_node,
      .strategy = subject.strategy,
      .submitters_source = subject.activity ? subject.activity->source : ActivitySource::None,
      .submitters = main_cpus(subject.submitted),
      .submitters_by_node = situation.shares(subject.submitted),
      .idle = subject.activity && !subject.is_busy(),
      .now = locality_of(situation, subject, {situation, wishes, When::Now}),
      .planned = locality_of(situation, subject, {situation, wishes, When::Planned}),
      .work_by_node = situation.shares(Positions{situation, wishes, When::Now}.handlers(subject)),
  };
  if (subject.activity && plan.submitters_source != ActivitySource::Supposed) plan.rate = subject.rate;
  plan.queues.reserve(subject.queues.size());
  for (const QueueLoad& load : subject.queues) {
    plan.queues.push_back((subject.is_tcp() ? tcp_queue : pcie_queue)(situation, wishes, subject, load));
  }
  return plan;
}

}  // namespace nvmebalance
