#include "plan/tcp/binding.hpp"

#include <algorithm>

namespace nvmebalance {
namespace {

bool has_rfs(const Snapshot& snapshot, const Connection& connection) {
  const auto is_on = [&](const std::optional<SettingId>& id) { return id && snapshot.settings.at(*id).value != "0"; };
  const auto steers = [&](const std::string& port) {
    const auto nic = snapshot.nics.find(port);
    return nic != snapshot.nics.end() && !nic->second.receive_queues.empty() &&
           std::ranges::all_of(nic->second.receive_queues, is_on, &ReceiveQueue::rfs_flows);
  };
  return is_on(snapshot.rfs_table) && !connection.ports.empty() && std::ranges::all_of(connection.ports, steers);
}

bool is_steered_by_us(const JournalState& journal, const Connection& connection) {
  return std::ranges::any_of(
      journal.held, [&](const auto& held) { return std::ranges::count(connection.ports, held.first.device) > 0; });
}

// Whether a queue's worker is seen to stay on one CPU, although it is woken on others.
bool is_seen_fixed(const PlanContext& context, const Connection& connection, const QueueLoad& load) {
  const CpuSet at = cpus_of(load.handled);
  // Beside its submitter, a worker of either kind would look the same, and needs the same.
  if (!load.is_busy() || at.size() != 1 || share_outside(load.submitted, at) < 0.5) return false;
  if (!load.received.empty() && share_outside(load.received, at) > 0.5) return true;
  // Replies arrive on the worker's CPU, and either may have drawn the other there. RFS would have taken a worker that
  // follows to its submitter. Without RFS, we have brought the replies there if that is where the kernel would fix it.
  return has_rfs(context.snapshot, connection) ||
         (load.queue->worker == at.front() && is_steered_by_us(context.history.journal, connection));
}

}  // namespace

bool judge_worker_follows_arrival(const PlanContext& context, const ControllerView& view) {
  if (view.controller->finished_by() != FinishedBy::TcpWorker) return false;
  if (context.snapshot.tcp_workers.unbound) return true;
  const auto& connection = view.controller->connection;
  if (!connection || connection->binding == WorkerBinding::Fixed) return false;
  // In doubt it counts as following: steering its replies to the submitters then shows which kind it is.
  return connection->binding == WorkerBinding::Arrival || std::ranges::none_of(view.queues, [&](const QueueLoad& load) {
           return is_seen_fixed(context, *connection, load);
         });
}

}  // namespace nvmebalance
