#include "plan/tcp/finisher.hpp"

#include <algorithm>

#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/summary.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {

// The worker runs the TCP stack for each request, and copies its data.
double WorkerFinisher::seconds_per_request(double wire_bytes) const {
  constexpr double for_the_request = 6e-6;
  constexpr double for_each_byte = 0.25e-9;
  return for_the_request + for_each_byte * wire_bytes;
}

CpuSet WorkerFinisher::cpu_limit(const Snapshot& snapshot) const {
  const TcpWorkers& workers = snapshot.tcp_workers;
  return workers.unbound && workers.host_limit ? *workers.host_limit : snapshot.processors.online;
}

std::vector<std::optional<SettingId>> WorkerFinisher::settings(const PlanContext& context,
                                                               const DesiredState& /*desired*/,
                                                               const ControllerView& view) const {
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  std::vector ids{workers.cpus, workers.scope, workers.strict, workers.cpu_affinity_list};
  for (const Queue& queue : view.controller->queues) ids.insert(ids.end(), {queue.io_cpu, queue.worker_cpu});
  return ids;
}

bool WorkerFinisher::depends_on_load(const PlanContext& context, const DesiredState& desired,
                                     const ControllerView& view) const {
  if (spans_nodes(context.processors, context.processors.online)) return true;
  const auto can_move = [&](const Queue& queue) { return desired.may_change(worker_lever(context.policy, queue)); };
  if (std::ranges::any_of(view.controller->queues, can_move)) return true;
  if (desired.may_change(context.snapshot.tcp_workers.cpus) && view.allowed.size() > 1) return true;
  // Even inside one cache, a reply that arrives on its worker's CPU saves an IPI.
  const auto has_lever = [&](const std::string& port) {
    const auto nic = context.snapshot.nics.find(port);
    return nic != context.snapshot.nics.end() && (nic->second.steering.slots || !nic->second.steering.rules.empty());
  };
  const auto& connection = view.controller->connection;
  if (context.policy.network != NetworkUse::Off && connection && std::ranges::any_of(connection->ports, has_lever)) {
    return true;
  }
  const bool may_steer = context.policy.network != NetworkUse::Off && context.snapshot.rfs_table;
  return context.distances.has(Level::Cache) && (may_steer || may_send_completions_home(desired, view));
}

CpuRates WorkerFinisher::handler(const Positions& positions, const ControllerView& view, const QueueLoad& load) const {
  return worker_position(positions, view, load);
}

Locality WorkerFinisher::locality(const Positions& positions, const ControllerView& view) const {
  Locality locality = handler_locality(positions, view, Part::Worker);
  const auto count = [&](Part part, const WhereOf& work) {
    // An empty optional orders first, so the lowest part is unknown if any is. Nothing is lower than 0, though.
    if (locality.overall != 0.0) locality.overall = std::min(locality.overall, locality.parts[part]);
    if (locality.cache != 0.0)
      locality.cache = std::min(locality.cache, cache_share(positions.context, view, work, locality.parts[part]));
  };
  const WhereOf receiver = [&](const QueueLoad& load) { return receive_position(positions, view, load); };
  locality.parts[Part::Receive] = local_share(positions.context, view, receiver);
  count(Part::Receive, receiver);

  const WhereOf arrival = [&](const QueueLoad& load) { return arrival_position(positions, load); };
  const bool is_measured =
      std::ranges::any_of(view.queues, [](const QueueLoad& load) { return !load.arrived.empty(); });
  locality.parts[Part::Arrival] = is_measured ? local_share(positions.context, view, arrival) : std::nullopt;
  if (locality.parts[Part::Arrival]) count(Part::Arrival, arrival);
  return locality;
}

std::string_view WorkerFinisher::how_to_spread(const Snapshot& snapshot) const {
  if (snapshot.tcp_workers.can_be_unbound && !snapshot.tcp_workers.unbound) {
    return "With more I/O queues (--nr-io-queues), or with nvme_tcp loaded with wq_unbound=Y, the workers use more "
           "CPUs.";
  }
  return "With more I/O queues (--nr-io-queues), the workers use more CPUs.";
}

QueuePlan WorkerFinisher::summarise(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                                    const QueueLoad& load) const {
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  const std::optional<SettingId>& lever = workers.unbound ? workers.cpus : worker_lever(context.policy, *load.queue);
  QueuePlan plan{.id = load.queue->id,
                 .runs_on = main_cpus(Positions{context, desired, When::Now}.handler(view, load)),
                 .planned = main_cpus(Positions{context, desired, When::Planned}.handler(view, load))};
  // Under an unchanged mask, an unbound worker changes node with its flow.
  const auto nodes_of = [&](const CpuSet& cpus) { return context.nearest(context.processors.online, cpus); };
  const bool follows_flow =
      view.worker_follows_arrival && load.is_busy() && nodes_of(plan.runs_on) != nodes_of(plan.planned);
  const Reason unmoved = view.activity && !load.is_busy() ? Reason::Idle : Reason::InPlace;
  const Reason without_lever = view.worker_follows_arrival ? unmoved : Reason::WorkerFixed;
  plan.reason = desired.reason_to_change(lever).value_or(
      follows_flow ? Reason::FollowSubmitters : reason_to_stay(desired, view, load, lever, without_lever));
  return plan;
}

}  // namespace nvmebalance
