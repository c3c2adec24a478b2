#include "plan/positions.hpp"

#include <algorithm>

namespace nvmebalance {

std::vector<const Nic*> ports_of(const Snapshot& snapshot, const Controller& controller) {
  std::vector<const Nic*> nics;
  if (!controller.connection) return nics;
  for (const std::string& port : controller.connection->ports) {
    if (const auto nic = snapshot.nics.find(port); nic != snapshot.nics.end()) nics.push_back(&nic->second);
  }
  return nics;
}

const std::string& Positions::value(const std::optional<SettingId>& id) const {
  return when_ == When::Now ? desired_.present(id) : desired_.planned(id);
}

CpuSet Positions::cpus(const std::optional<SettingId>& id) const {
  if (!id) return {};
  return CpuSet::list_or_empty(value(id)) & context_.processors.online;
}

bool Positions::is_moving(const Vector& vector) const {
  if (vector.managed == true) return false;
  const CpuSet mask = cpus(vector.affinity);
  return !mask.empty() && !vector.effective.empty() && !mask.intersects(vector.effective) &&
         desired_.is_managed(vector) != true;
}

CpuSet Positions::of(const Vector& vector) const {
  CpuSet effective = vector.effective & context_.processors.online;
  if ((when_ == When::Now || vector.managed == true) && !effective.empty()) return effective;
  CpuSet mask = cpus(vector.affinity);
  if (mask.intersects(effective)) return std::move(mask &= effective);
  return effective.empty() || is_moving(vector) ? mask : effective;
}

CpuRates Positions::handler(const ControllerView& view, const QueueLoad& load) const {
  if (!view.is_tcp()) return pcie_handler(load);
  return load.handled.empty() || changes_tcp_path(view, load) ? worker(view, load) : load.handled;
}

CpuRates Positions::handlers(const ControllerView& view) const {
  CpuRates all;
  for (const QueueLoad& load : view.queues) {
    const CpuRates one = view.is_busy() && load.rate > 0 ? handler(view, load) : CpuRates{};
    if (!one.empty()) add(all, one, load.rate / total(one));
  }
  return all;
}

CpuRates Positions::receiver(const ControllerView& view, const QueueLoad& load) const {
  if (!load.received.empty() && !changes_tcp_path(view, load)) return load.received;
  return arrival(view, handler(view, load));
}

CpuSet Positions::worker_mask() const {
  const TcpWorkers& workers = context_.snapshot.tcp_workers;
  const CpuSet limit = workers.host_limit.value_or(context_.processors.online) & context_.processors.online;
  const CpuSet mask = cpus(workers.cpus) & limit;
  return mask.empty() ? limit : mask;
}

bool Positions::changes(const std::optional<SettingId>& id) const { return value(id) != desired_.present(id); }

bool Positions::changes_tcp_path(const ControllerView& view, const QueueLoad& load) const {
  if (when_ == When::Now) return false;
  const Snapshot& snapshot = context_.snapshot;
  const auto steering_changes = [&](const ReceiveQueue& queue) {
    return changes(queue.rps) || changes(queue.rfs_flows);
  };
  const auto moves = [&](const NicVector& vector) { return changes(vector.vector.affinity); };
  const auto nic_changes = [&](const Nic* nic) {
    return std::ranges::any_of(nic->receive_queues, steering_changes) || std::ranges::any_of(nic->vectors, moves);
  };
  return changes(load.queue->io_cpu) || changes(snapshot.tcp_workers.cpus) || changes(snapshot.tcp_workers.scope) ||
         changes(snapshot.rfs_table) || std::ranges::any_of(ports_of(snapshot, *view.controller), nic_changes);
}

bool Positions::steers_flows(const Nic& nic) const {
  const auto is_on = [&](const std::optional<SettingId>& id) { return !value(id).empty() && value(id) != "0"; };
  return is_on(context_.snapshot.rfs_table) && !nic.receive_queues.empty() &&
         std::ranges::all_of(nic.receive_queues, is_on, &ReceiveQueue::rfs_flows);
}

CpuRates Positions::pcie_handler(const QueueLoad& load) const {
  if (load.queue->polled) return load.submitted.empty() ? evenly(load.cpus) : load.submitted;
  if (!load.queue->vector) return load.handled;
  const Vector& vector = *load.queue->vector;
  // The kernel puts the thread back on the vector's CPU whenever that moves, and when it first fires.
  const CpuSet thread = !vector.thread || changes(vector.affinity) ? CpuSet{} : cpus(vector.thread);
  const CpuSet at = thread.size() == 1 ? thread : of(vector);
  const bool measured_holds = !load.handled.empty() && !changes(vector.affinity) && !changes(vector.thread);
  if (at.size() != 1 && measured_holds) return load.handled;
  // The kernel has picked one CPU of the mask, and does not say which.
  const bool is_unknown = vector.effective.empty() && desired_.is_managed(vector) == true;
  return is_unknown && spans_nodes(context_.processors, at) ? CpuRates{} : evenly(at);
}

CpuRates Positions::worker(const ControllerView& view, const QueueLoad& load) const {
  if (!context_.snapshot.tcp_workers.unbound) {
    if (changes(load.queue->io_cpu)) return evenly(cpus(load.queue->io_cpu));
    if (!load.handled.empty()) return load.handled;
    return load.queue->worker ? evenly({*load.queue->worker}) : CpuRates{};
  }
  // An unbound worker starts near the CPU that wakes it, which for a reply is the one that received it.
  const CpuSet mask = worker_mask();
  if (!spans_nodes(context_.processors, mask)) return evenly(mask);
  CpuRates runs;
  for (const auto& [node, share] : context_.shares(arrival(view, load.submitted))) {
    const CpuSet pod = mask & context_.processors.online_cpus_of(node);
    add(runs, evenly(pod.empty() ? mask : pod), share);
  }
  return runs;
}

CpuRates Positions::arrival(const ControllerView& view, const CpuRates& sender) const {
  CpuRates runs;
  for (const Nic* nic : ports_of(context_.snapshot, *view.controller)) {
    if (steers_flows(*nic)) {
      add(runs, sender, 1 / std::max(total(sender), 1e-9));
      continue;
    }
    CpuSet at;
    for (const ReceiveQueue& queue : nic->receive_queues) at |= cpus(queue.rps);
    const bool has_rps = !at.empty();
    for (const NicVector& vector : nic->vectors) {
      if (!has_rps && vector.receive_queue) at |= of(vector.vector);
    }
    add(runs, evenly(at));
  }
  return runs;
}

}  // namespace nvmebalance
