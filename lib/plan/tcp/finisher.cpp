#include "plan/tcp/finisher.hpp"

#include <algorithm>

#include "plan/locality.hpp"
#include "plan/summary.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {

CpuSet WorkerFinisher::cpu_limit(const Snapshot& snapshot) const {
  const TcpWorkers& workers = snapshot.tcp_workers;
  return workers.unbound && workers.host_limit ? *workers.host_limit : snapshot.processors.online;
}

std::vector<std::optional<SettingId>> WorkerFinisher::settings(const PlanContext& context,
                                                               const DesiredState& /*desired*/,
                                                               const ControllerView& view) const {
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  std::vector ids{workers.cpus, workers.scope, workers.strict, workers.cpu_affinity_list};
  for (const Queue& queue : view.controller->queues) ids.push_back(queue.io_cpu);
  return ids;
}

bool WorkerFinisher::depends_on_load(const PlanContext& context, const DesiredState& /*desired*/,
                                     const ControllerView& /*view*/) const {
  return spans_nodes(context.processors, context.processors.online) || context.policy.irreversible;
}

CpuRates WorkerFinisher::handler(const Positions& positions, const ControllerView& view, const QueueLoad& load) const {
  return worker_position(positions, view, load);
}

Locality WorkerFinisher::locality(const Positions& positions, const ControllerView& view) const {
  Locality locality = handler_locality(positions, view, Part::Worker);
  const auto received = local_share(positions.context, view,
                                    [&](const QueueLoad& load) { return receive_position(positions, view, load); });
  locality.parts[Part::Receive] = received;
  // An empty optional orders first, so the lower of the two is unknown if either is. Nothing is lower than 0, though.
  if (locality.overall != 0.0) locality.overall = std::min(locality.overall, received);
  return locality;
}

QueuePlan WorkerFinisher::summarise(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                                    const QueueLoad& load) const {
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

}  // namespace nvmebalance
