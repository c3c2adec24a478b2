#include "plan/tcp/nic_planner.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {
namespace {

// The sizes that the kernel's scaling guide suggests for a busy server. Both are powers of two, as it rounds up.
constexpr std::string_view flow_table_size = "32768";
constexpr std::string_view flows_per_queue = "4096";

// A whole NIC queue moves to a node only if this share of the load is there, since its other flows would become remote.
constexpr double one_node_share = 0.85;

bool is_set(const std::string& value) { return !value.empty() && value != "0"; }

// Where a queue's replies should arrive. Empty if they take another port of a bond.
CpuRates goal_on(const Nic& nic, const Positions& planned, const ControllerView& view, const QueueLoad& load) {
  return load.flow != nullptr && load.flow->port != nic.name ? CpuRates{} : reply_goal(planned, view, load);
}

}  // namespace

NicPlanner::NicPlanner(const PlanContext& context, DesiredState& desired, const Nic& nic, DesiredState::Views users)
    : context_{context},
      desired_{desired},
      nic_{nic},
      users_{std::move(users)},
      allowed_{context.allowed_in_common(users_)},
      flows_{context, desired, nic, users_, allowed_ - context.processors.reserved} {
  const Positions now{context, desired, When::Now};
  const Positions planned{context, desired, When::Planned};
  DesiredState::Views in_other_cache;
  for (const ControllerView* user : users_) {
    const auto goal = [&](const QueueLoad& load) { return goal_on(nic, planned, *user, load); };
    const auto receiver = [&](const QueueLoad& load) { return receive_position(now, *user, load); };
    const bool needs_no_load = moves_without_load(*user);
    bool is_remote = shortfall(context, *user, goal, receiver) > notable_shortfall;
    is_remote |= arrives_remotely(*user, When::Now);
    for (const QueueLoad& load : user->queues) {
      const CpuRates where = load.is_busy() || needs_no_load ? goal(load) : CpuRates{};
      if (where.empty()) continue;
      add(goal_, where, std::max(load.rate, 1.0) / total(where));
      goal_is_allowed_ &= user->allowed.covers(cpus_of(where) | unconfined_senders(context, *user, load));
      is_remote |= needs_no_load && overlap(context.shares(where), context.shares(receiver(load))) < one_node_share;
    }
    if (is_remote) remote_.push_back(user);
    // Which L3 a flow arrives in is a matter of its hash, so only a measurement tells.
    const auto is_measured = [](const QueueLoad& load) { return !load.received.empty(); };
    if (!is_remote && std::ranges::any_of(user->queues, is_measured) &&
        shortfall(context, *user, goal, receiver, Level::Cache) > notable_shortfall) {
      in_other_cache.push_back(user);
    }
    excluded_ |= context.policy.exclude_cpus;
    if (user->rule && user->rule->cpus) excluded_ |= context.processors.online - *user->rule->cpus;
  }
  excluded_ = excluded_ - allowed_;
  // Only RFS can bring a flow into an L3. The other levers would put all of the NIC's traffic on those few CPUs.
  if (in_other_cache.empty()) return;
  if (!can_use_rfs()) {
    stuck_in_other_cache_ = std::move(in_other_cache);
    return;
  }
  place_ = remote_.empty() ? "in another L3 cache" : "on another node or in another L3 cache";
  remote_.insert(remote_.end(), in_other_cache.begin(), in_other_cache.end());
}

bool NicPlanner::is_tuned_by_others() const {
  const auto is_theirs = [&](const std::optional<SettingId>& id, bool in_use) {
    return id && (desired_.is_yielded(*id) || (in_use && !desired_.held(*id)));
  };
  return !context_.policy.takeover && std::ranges::any_of(nic_.receive_queues, [&](const ReceiveQueue& queue) {
    return is_theirs(queue.rps, !desired_.present(queue.rps).empty()) ||
           is_theirs(queue.rfs_flows, is_set(desired_.present(queue.rfs_flows)));
  });
}

std::string_view NicPlanner::obstacle() const {
  const auto can_move = [&](const NicVector& entry) { return entry.receive_queue && is_movable(entry.vector); };
  if (std::ranges::none_of(nic_.vectors, can_move)) return "Its vectors are not known, or not ours to move.";
  const CpuSet goal_nodes = context_.nearest(context_.processors.online, cpus_of(goal_));
  if (!goal_nodes.intersects(allowed_ - context_.processors.reserved)) {
    return "No CPU of their worker's node may take interrupts.";
  }
  if (flows_.is_table_theirs()) return "Somebody has set its RSS table. To override that, set takeover: true.";
  if (nic_.receive_queues.size() < context_.shares(goal_).size()) {
    return "It has fewer receive queues than there are nodes to serve. Give it more (ethtool -L).";
  }
  if (flows_.has_placed_any()) {
    return "Two connections may share a slot of its RSS table, which a reconnect ends, or a rule may hold one.";
  }
  return "Neither an ntuple rule nor a slot of its RSS table can steer them. If it has ntuple filters, switch them "
         "on while its link may go down (ethtool -K).";
}

void NicPlanner::keep() {
  keep_vectors();
  flows_.keep();
  for (const auto& [queue, xps] : nic_.xps) desired_.keep(xps);
  for (const ReceiveQueue& queue : nic_.receive_queues) {
    keep_if_allowed(queue.rps, allowed_);
    desired_.keep(queue.rfs_flows);
    if (queue.rfs_flows && desired_.held(*queue.rfs_flows)) desired_.keep(context_.snapshot.rfs_table);
  }
}

bool NicPlanner::steer() {
  keep_vectors();
  flows_.keep();
  if (flows_.steer()) {
    clear_excluded_cpus();
    return true;
  }
  if (needs_steering()) {
    steer_whole_nic();
  } else {
    keep();
  }
  return false;
}

bool NicPlanner::arrives_remotely(const ControllerView& view, When when) const {
  const auto goal = [&](const QueueLoad& load) {
    return load.arrived.empty() || !load.is_busy() ? CpuRates{}
                                                   : goal_on(nic_, {context_, desired_, When::Planned}, view, load);
  };
  const auto arrival = [&](const QueueLoad& load) { return arrival_position({context_, desired_, when}, load); };
  return shortfall(context_, view, goal, arrival) > notable_shortfall;
}

bool NicPlanner::uses_rfs() const {
  return std::ranges::any_of(nic_.receive_queues, [&](const ReceiveQueue& queue) {
    return is_set(desired_.planned(queue.rfs_flows)) && desired_.is_claimed(*queue.rfs_flows);
  });
}

bool NicPlanner::needs_steering() const {
  const auto is_its = [&](const auto& held) { return held.first.device == nic_.name; };
  return !remote_.empty() || std::ranges::any_of(context_.history.journal.held, is_its) ||
         std::ranges::any_of(nic_.vectors, [&](const NicVector& entry) { return must_leave(entry); });
}

void NicPlanner::steer_whole_nic() {
  if (goal_.empty()) {
    keep();
    return clear_excluded_cpus();
  }
  const auto node = leader(context_.shares(goal_), one_node_share);
  const bool by_rfs = can_use_rfs();
  const DeviceNode nic_node = node_of(context_.snapshot, nic_);
  const bool is_nics_own_node = node && nic_node.is_trusted() && nic_node.physical == node;

  if (by_rfs) switch_on_rfs();
  // A whole queue moves only if its flows cannot, or to the NIC's own node, which serves all of its traffic.
  const bool vectors_moved =
      node && (is_nics_own_node || !by_rfs) && move_vectors(*node, by_rfs ? Reason::NicNode : Reason::FollowWorker);
  if (!by_rfs && !vectors_moved) {
    const CpuSet near = node ? context_.nearest(allowed_, *node) : CpuSet{};
    for (const ReceiveQueue& queue : nic_.receive_queues) {
      keep_if_allowed(queue.rps, allowed_);
      if (node) desired_.want(queue.rps, near.list(), Reason::FollowWorker, users_);
    }
  }
  clear_excluded_cpus();
  if (!flows_.has_placed_any()) steer_transmit();
}

// With `strategy: device` an unbound worker moves before any load is seen, and the receive path must move with it.
bool NicPlanner::moves_without_load(const ControllerView& user) const {
  return user.strategy == Strategy::Device && user.home && user.worker_follows_arrival &&
         context_.policy.network == NetworkUse::Always;
}

bool NicPlanner::is_movable(const Vector& vector) const {
  return desired_.is_managed(vector) != true && !vector.foreign_sharers && desired_.may_change(vector.affinity);
}

bool NicPlanner::must_leave(const NicVector& entry) const {
  return entry.serves_a_queue() && is_movable(entry.vector) &&
         Positions{context_, desired_, When::Planned}.of(entry.vector).intersects(excluded_);
}

void NicPlanner::clear_excluded_cpus() {
  const Positions planned{context_, desired_, When::Planned};
  const CpuSet usable =
      allowed_ - context_.processors.reserved - context_.history.pacing.cpus_without_free_vector(context_.now);
  std::vector<PlacementRequest> requests;
  for (const NicVector& entry : nic_.vectors) {
    if (!entry.serves_a_queue()) continue;
    Task task{.at = planned.of(entry.vector)};
    if (must_leave(entry)) {
      task.candidates = context_.nearest(usable, task.at);
      task.freedom = Task::Freedom::Displaced;
    }
    requests.push_back({std::move(task), entry.vector.affinity, Reason::CpuNotAllowed, users_});
  }
  place_requests(context_, std::move(requests), desired_);
}

void NicPlanner::keep_if_allowed(const std::optional<SettingId>& id, const CpuSet& allowed) {
  const Positions now{context_, desired_, When::Now};
  if (users_.empty() || allowed.covers(now.cpus(id))) desired_.keep(id);
}

void NicPlanner::keep_vectors() {
  for (const NicVector& vector : nic_.vectors) {
    keep_if_allowed(vector.vector.affinity, allowed_ - context_.processors.reserved);
  }
}

// RFS runs the receive path on the very CPU that last sent, so that must be one that we may use.
bool NicPlanner::can_use_rfs() const {
  const auto is_usable = [&](const std::optional<SettingId>& id) {
    return is_set(desired_.present(id)) || desired_.may_change(id);
  };
  const auto& table = context_.snapshot.rfs_table;
  // Creating the flow table would switch on RFS for queues that somebody else has set up, and removing it at a
  // hand-back would then break their tuning.
  const bool has_other_users = table && is_relied_on_by_others(*table, context_.snapshot, context_.history.journal);
  if (has_other_users && !is_set(desired_.present(table))) return false;
  return goal_is_allowed_ && is_usable(table) && !nic_.receive_queues.empty() &&
         std::ranges::all_of(nic_.receive_queues, is_usable, &ReceiveQueue::rfs_flows);
}

void NicPlanner::switch_on_rfs() {
  const auto turn_on = [&](const std::optional<SettingId>& id, std::string_view size) {
    desired_.keep(id);
    if (!is_set(desired_.present(id))) desired_.want(id, std::string{size}, Reason::FollowWorker, users_);
  };
  turn_on(context_.snapshot.rfs_table, flow_table_size);
  for (const ReceiveQueue& queue : nic_.receive_queues) turn_on(queue.rfs_flows, flows_per_queue);
}

// Returns whether every receive vector ends up on the node.
bool NicPlanner::move_vectors(NodeId node, Reason reason) {
  const Positions planned{context_, desired_, When::Planned};
  const CpuSet near = context_.nearest(allowed_ - context_.processors.reserved, node);
  const CpuSet full = context_.history.pacing.cpus_without_free_vector(context_.now);
  std::vector<PlacementRequest> requests;
  for (const NicVector& entry : nic_.vectors) {
    if (!entry.serves_a_queue()) continue;
    const Vector& vector = entry.vector;
    Task task{.at = planned.of(vector), .candidates = near - full};
    if (is_movable(vector) && !flows_.has_placed(entry)) {
      task.freedom = near.covers(task.at) ? Task::Freedom::Free : Task::Freedom::Displaced;
    }
    requests.push_back({std::move(task), vector.affinity, reason, users_});
  }
  place_requests(context_, std::move(requests), desired_);

  CpuSet receivers;
  for (const NicVector& entry : nic_.vectors) {
    if (entry.receive_queue) receivers |= planned.of(entry.vector);
  }
  return !receivers.empty() && context_.processors.online_cpus_of(node).covers(receivers);
}

// Most drivers map transmit queues to CPUs themselves. Where none is mapped, each serves its vector's node.
void NicPlanner::steer_transmit() {
  const Positions planned{context_, desired_, When::Planned};
  std::map<SettingId, NodeId> nodes;
  for (const NicVector& entry : nic_.vectors) {
    const auto xps = entry.transmit_queue ? nic_.xps.find(*entry.transmit_queue) : nic_.xps.end();
    const auto node = leader(context_.shares(evenly(planned.of(entry.vector))), 1);
    if (xps != nic_.xps.end() && node) nodes.emplace(xps->second, *node);
  }
  const auto is_mapped_by_others = [&](const auto& entry) {
    return !desired_.present(entry.second).empty() && !desired_.held(entry.second);
  };
  const auto is_on_first_node = [&](const auto& entry) { return entry.second == nodes.begin()->second; };
  if (std::ranges::any_of(nic_.xps, is_mapped_by_others) || std::ranges::all_of(nodes, is_on_first_node)) return;
  for (const auto& [xps, node] : nodes) {
    desired_.want(xps, context_.processors.online_cpus_of(node).list(), Reason::FollowWorker, users_);
  }
}

}  // namespace nvmebalance
