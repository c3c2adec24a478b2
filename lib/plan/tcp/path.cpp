#include "plan/tcp/path.hpp"

#include <algorithm>
#include <map>
#include <vector>

#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

std::vector<const Nic*> ports_of(const Snapshot& snapshot, const Controller& controller) {
  std::vector<const Nic*> nics;
  if (!controller.connection) return nics;
  for (const std::string& port : controller.connection->ports) {
    if (const auto nic = snapshot.nics.find(port); nic != snapshot.nics.end()) nics.push_back(&nic->second);
  }
  return nics;
}

// The receive queue on which a flow was seen. Null if it was not.
const ReceiveQueue* receive_queue_of(const Snapshot& snapshot, const QueueLoad& load) {
  const auto nic = load.flow != nullptr ? snapshot.nics.find(load.flow->port) : snapshot.nics.end();
  if (nic == snapshot.nics.end() || load.flow->receive_queue >= nic->second.receive_queues.size()) return nullptr;
  return &nic->second.receive_queues[load.flow->receive_queue];
}

// Whether the plan changes anything on a reply's way, so that what was measured no longer holds.
bool path_changes(const Positions& positions, const ControllerView& view, const QueueLoad& load) {
  if (positions.when == When::Now) return false;
  const Snapshot& snapshot = positions.context.snapshot;
  const auto steering_changes = [&](const ReceiveQueue& queue) {
    return positions.changes(queue.rps) || positions.changes(queue.rfs_flows);
  };
  const auto moves = [&](const NicVector& vector) { return positions.changes(vector.vector.affinity); };
  const auto nic_changes = [&](const Nic* nic) {
    return std::ranges::any_of(nic->receive_queues, steering_changes) || std::ranges::any_of(nic->vectors, moves);
  };
  if (positions.changes(load.queue->io_cpu) || positions.changes(load.queue->worker_cpu) ||
      positions.changes(snapshot.tcp_workers.cpus) || positions.changes(snapshot.tcp_workers.scope) ||
      positions.changes(snapshot.rfs_table)) {
    return true;
  }
  if (const ReceiveQueue* queue = receive_queue_of(snapshot, load)) {
    return steering_changes(*queue) || positions.desired.expected_arrival(load) != nullptr;
  }
  return std::ranges::any_of(ports_of(snapshot, *view.controller), nic_changes);
}

bool is_above_zero(const std::string& value) { return !value.empty() && value != "0"; }

bool steers_flows(const Positions& positions, const Nic& nic) {
  const auto is_on = [&](const std::optional<SettingId>& id) { return is_above_zero(positions.value(id)); };
  return is_on(positions.context.snapshot.rfs_table) && !nic.receive_queues.empty() &&
         std::ranges::all_of(nic.receive_queues, is_on, &ReceiveQueue::rfs_flows);
}

// Where the receive path runs for a socket that was last used on the CPUs of `sender`.
CpuRates predicted_receiver(const Positions& positions, const ControllerView& view, const QueueLoad& load,
                            const CpuRates& sender) {
  const Snapshot& snapshot = positions.context.snapshot;
  if (const ReceiveQueue* queue = receive_queue_of(snapshot, load)) {
    if (is_above_zero(positions.value(snapshot.rfs_table)) && is_above_zero(positions.value(queue->rfs_flows))) {
      return sender;
    }
    if (const CpuSet rps = positions.cpus(queue->rps); !rps.empty()) return evenly(rps);
    if (CpuRates arrived = arrival_position(positions, load); !arrived.empty()) return arrived;
  }
  CpuRates runs;
  for (const Nic* nic : ports_of(snapshot, *view.controller)) {
    if (steers_flows(positions, *nic)) {
      add(runs, sender, 1 / std::max(total(sender), 1e-9));
      continue;
    }
    CpuSet at;
    for (const ReceiveQueue& queue : nic->receive_queues) at |= positions.cpus(queue.rps);
    const bool has_rps = !at.empty();
    for (const NicVector& vector : nic->vectors) {
      if (!has_rps && vector.receive_queue) at |= positions.of(vector.vector);
    }
    add(runs, evenly(at));
  }
  return runs;
}

CpuRates predicted_worker(const Positions& positions, const ControllerView& view, const QueueLoad& load) {
  if (!view.worker_follows_arrival) {
    if (positions.changes(load.queue->io_cpu)) return evenly(positions.cpus(load.queue->io_cpu));
    if (positions.changes(load.queue->worker_cpu)) return evenly(positions.cpus(load.queue->worker_cpu));
    if (!load.handled.empty()) return load.handled;
    return load.queue->worker ? evenly({*load.queue->worker}) : CpuRates{};
  }
  if (!positions.context.snapshot.tcp_workers.unbound) {
    // It runs on the very CPU that wakes it. One that may yet prove fixed has no known place until it is seen.
    const bool is_sure = view.controller->connection->binding == WorkerBinding::Arrival || !load.handled.empty();
    return is_sure ? predicted_receiver(positions, view, load, load.submitted) : CpuRates{};
  }
  // An unbound worker starts near the CPU that wakes it, which for a reply is the one that received it.
  const CpuSet mask = worker_mask(positions);
  const Distances& distances = positions.context.distances;
  const std::string& scope = positions.value(positions.context.snapshot.tcp_workers.scope);
  const bool is_by_cache = distances.has(Level::Cache) && scope != "numa" && scope != "system";
  const Level level = is_by_cache ? Level::Cache : Level::Node;
  if (!distances.spans(level, mask)) return evenly(mask);

  std::map<DomainId, CpuSet> pods;
  for (const CpuId cpu : mask) pods[distances.domain_of(level, cpu)].insert(cpu);
  std::map<DomainId, double> wakers;
  for (const auto& [cpu, rate] : predicted_receiver(positions, view, load, load.submitted))
    wakers[distances.domain_of(level, cpu)] += rate;
  CpuRates runs;
  for (const auto& [domain, rate] : wakers) add(runs, evenly(pods.contains(domain) ? pods[domain] : mask), rate);
  return runs;
}

}  // namespace

CpuSet unconfined_senders(const PlanContext& context, const ControllerView& view, const QueueLoad& load) {
  return view.worker_follows_arrival && !context.snapshot.tcp_workers.unbound ? main_cpus(load.submitted) : CpuSet{};
}

CpuSet worker_mask(const Positions& positions) {
  const TcpWorkers& workers = positions.context.snapshot.tcp_workers;
  const CpuSet limit =
      workers.host_limit.value_or(positions.context.processors.online) & positions.context.processors.online;
  const CpuSet mask = positions.cpus(workers.cpus) & limit;
  return mask.empty() ? limit : mask;
}

CpuRates worker_position(const Positions& positions, const ControllerView& view, const QueueLoad& load) {
  if (!load.handled.empty() && !path_changes(positions, view, load)) return load.handled;
  return predicted_worker(positions, view, load);
}

CpuRates receive_position(const Positions& positions, const ControllerView& view, const QueueLoad& load) {
  if (!load.received.empty() && !path_changes(positions, view, load)) return load.received;
  return predicted_receiver(positions, view, load, worker_position(positions, view, load));
}

CpuRates arrival_position(const Positions& positions, const QueueLoad& load) {
  const CpuSet* expected = positions.when == When::Planned ? positions.desired.expected_arrival(load) : nullptr;
  return expected != nullptr && !load.arrived.empty() ? evenly(*expected) : load.arrived;
}

CpuRates reply_goal(const Positions& planned, const ControllerView& view, const QueueLoad& load) {
  if (view.worker_follows_arrival) return worker_goal(planned.context, view, load);
  // A file that names the worker's CPU is newer than any sample.
  const Queue& queue = *load.queue;
  const bool is_named = queue.worker && (queue.io_cpu || queue.worker_cpu);
  if (is_named && !planned.changes(queue.io_cpu) && !planned.changes(queue.worker_cpu)) return evenly({*queue.worker});
  return worker_position(planned, view, load);
}

}  // namespace nvmebalance
