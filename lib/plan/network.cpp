#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/traffic.hpp"

namespace nvmebalance {
namespace {

// The sizes that the kernel's scaling guide suggests for a busy server. Both are powers of two, as it rounds up.
constexpr std::string_view flow_table_size = "32768";
constexpr std::string_view flows_per_queue = "4096";

// With less than this on one node, moving a whole queue there would take it away from other flows.
constexpr double one_node_share = 0.85;

bool is_set(const std::string& value) { return !value.empty() && value != "0"; }

bool serves_a_queue(const NicVector& entry) { return entry.receive_queue || entry.transmit_queue; }

class NicPlanner {
 public:
  NicPlanner(const Situation& situation, Wishes& wishes, const Nic& nic, Wishes::Subjects users)
      : situation_{situation},
        wishes_{wishes},
        nic_{nic},
        users_{std::move(users)},
        allowed_{situation.allowed_in_common(users_)} {
    const Positions now{situation, wishes, When::Now};
    const Positions planned{situation, wishes, When::Planned};
    for (const Subject* user : users_) {
      const auto goal = [&](const QueueLoad& load) {
        // A worker that follows the network goes where we send that. One that cannot is where the network must go.
        return situation.snapshot.tcp_workers.unbound ? worker_goal(situation, *user, load)
                                                      : planned.handler(*user, load);
      };
      const auto receiver = [&](const QueueLoad& load) { return now.receiver(*user, load); };
      const bool needs_no_load = goes_home_at_once(*user);
      bool is_remote = shortfall(situation, *user, goal, receiver) > notable_shortfall;
      for (const QueueLoad& load : user->queues) {
        const CpuRates where = load.is_busy() || needs_no_load ? goal(load) : CpuRates{};
        if (where.empty()) continue;
        add(goal_, where, std::max(load.rate, 1.0) / total(where));
        goal_is_allowed_ &= user->allowed.covers(cpus_of(where));
        is_remote |=
            needs_no_load && overlap(situation.shares(where), situation.shares(receiver(load))) < one_node_share;
      }
      if (is_remote) remote_.push_back(user);
      excluded_ |= situation.policy.exclude_cpus;
      if (user->rule && user->rule->cpus) excluded_ |= situation.processors.online - *user->rule->cpus;
    }
    excluded_ = excluded_ - allowed_;
  }

  [[nodiscard]] const Wishes::Subjects& remote() const { return remote_; }

  [[nodiscard]] bool is_tuned_by_others() const {
    const auto is_theirs = [&](const std::optional<SettingId>& id, bool in_use) {
      return id && (wishes_.is_yielded(*id) || (in_use && !wishes_.holding(*id)));
    };
    return !situation_.policy.takeover && std::ranges::any_of(nic_.receive_queues, [&](const ReceiveQueue& queue) {
      return is_theirs(queue.rps, !wishes_.present(queue.rps).empty()) ||
             is_theirs(queue.rfs_flows, is_set(wishes_.present(queue.rfs_flows)));
    });
  }

  [[nodiscard]] bool needs_steering() const {
    const auto is_its = [&](const auto& held) { return held.first.device == nic_.name; };
    return !remote_.empty() || std::ranges::any_of(situation_.history.ledger.held, is_its) ||
           std::ranges::any_of(nic_.vectors, [&](const NicVector& entry) { return must_leave(entry); });
  }

  // What we set stays, but never on a CPU that has since been barred.
  void keep() {
    keep_vectors();
    for (const auto& [queue, xps] : nic_.xps) wishes_.keep(xps);
    for (const ReceiveQueue& queue : nic_.receive_queues) {
      keep_if_allowed(queue.rps, allowed_);
      wishes_.keep(queue.rfs_flows);
      if (queue.rfs_flows && wishes_.holding(*queue.rfs_flows)) wishes_.keep(situation_.snapshot.rfs_table);
    }
  }

  void steer() {
    if (goal_.empty()) {
      keep();
      return clear_excluded_cpus();
    }
    const auto node = leader(situation_.shares(goal_), one_node_share);
    const bool by_flow = can_steer_flows();
    const DeviceNode nic_node = node_of(situation_.snapshot, nic_);
    const bool is_homeward = node && nic_node.is_trusted() && nic_node.physical == node;

    keep_vectors();
    if (by_flow) steer_flows();
    // A whole queue moves only if its flows cannot, or to the NIC's own node, which serves all of its traffic.
    const bool arrives =
        node && (is_homeward || !by_flow) && move_vectors(*node, by_flow ? Reason::NicNode : Reason::FollowWorker);
    if (!by_flow && !arrives) {
      const CpuSet near = node ? situation_.nearest(allowed_, *node) : CpuSet{};
      for (const ReceiveQueue& queue : nic_.receive_queues) {
        keep_if_allowed(queue.rps, allowed_);
        if (node) wishes_.want(queue.rps, near.list(), Reason::FollowWorker, users_);
      }
    }
    clear_excluded_cpus();
    steer_transmit();
  }

 private:
  // Its worker goes to the device's node with no load seen, and must not leave the receive path behind.
  [[nodiscard]] bool goes_home_at_once(const Subject& user) const {
    return user.strategy == Strategy::Device && user.home && situation_.snapshot.tcp_workers.unbound &&
           situation_.policy.network == NetworkUse::Always;
  }

  [[nodiscard]] bool is_movable(const Vector& vector) const {
    return wishes_.is_managed(vector) != true && !vector.foreign_sharers && wishes_.may_change(vector.affinity);
  }

  [[nodiscard]] bool must_leave(const NicVector& entry) const {
    return serves_a_queue(entry) && is_movable(entry.vector) &&
           Positions{situation_, wishes_, When::Planned}.of(entry.vector).intersects(excluded_);
  }

  void clear_excluded_cpus() {
    const Positions planned{situation_, wishes_, When::Planned};
    const CpuSet usable =
        allowed_ - situation_.processors.reserved - situation_.history.pacing.cpus_without_free_vector(situation_.now);
    std::vector<Mover> movers;
    for (const NicVector& entry : nic_.vectors) {
      if (!serves_a_queue(entry)) continue;
      Task task{.at = planned.of(entry.vector)};
      if (must_leave(entry)) {
        task.candidates = situation_.nearest(usable, task.at);
        task.freedom = Task::Freedom::Displaced;
      }
      movers.push_back({std::move(task), entry.vector.affinity, Reason::CpuNotAllowed, users_});
    }
    place_movers(situation_, std::move(movers), wishes_);
  }

  void keep_if_allowed(const std::optional<SettingId>& id, const CpuSet& allowed) {
    const Positions now{situation_, wishes_, When::Now};
    if (users_.empty() || allowed.covers(now.cpus(id))) wishes_.keep(id);
  }

  void keep_vectors() {
    for (const NicVector& vector : nic_.vectors) {
      keep_if_allowed(vector.vector.affinity, allowed_ - situation_.processors.reserved);
    }
  }

  // RFS runs the receive path on the very CPU that last sent, so that must be one that we may use.
  [[nodiscard]] bool can_steer_flows() const {
    const auto is_usable = [&](const std::optional<SettingId>& id) {
      return is_set(wishes_.present(id)) || wishes_.may_change(id);
    };
    const auto& table = situation_.snapshot.rfs_table;
    // Making the table would switch on what somebody has prepared, and it could then not be handed back.
    if (!is_set(wishes_.present(table)) && others_use_rfs(situation_.snapshot, situation_.history.ledger)) return false;
    return goal_is_allowed_ && is_usable(table) && !nic_.receive_queues.empty() &&
           std::ranges::all_of(nic_.receive_queues, is_usable, &ReceiveQueue::rfs_flows);
  }

  void steer_flows() {
    const auto turn_on = [&](const std::optional<SettingId>& id, std::string_view size) {
      wishes_.keep(id);
      if (!is_set(wishes_.present(id))) wishes_.want(id, std::string{size}, Reason::FollowWorker, users_);
    };
    turn_on(situation_.snapshot.rfs_table, flow_table_size);
    for (const ReceiveQueue& queue : nic_.receive_queues) turn_on(queue.rfs_flows, flows_per_queue);
  }

  // Returns whether every receive vector ends up on the node.
  bool move_vectors(NodeId node, Reason reason) {
    const Positions planned{situation_, wishes_, When::Planned};
    const CpuSet near = situation_.nearest(allowed_ - situation_.processors.reserved, node);
    const CpuSet full = situation_.history.pacing.cpus_without_free_vector(situation_.now);
    std::vector<Mover> movers;
    for (const NicVector& entry : nic_.vectors) {
      if (!serves_a_queue(entry)) continue;
      const Vector& vector = entry.vector;
      Task task{.at = planned.of(vector), .candidates = near - full};
      if (is_movable(vector)) {
        task.freedom = near.covers(task.at) ? Task::Freedom::Free : Task::Freedom::Displaced;
      }
      movers.push_back({std::move(task), vector.affinity, reason, users_});
    }
    place_movers(situation_, std::move(movers), wishes_);

    CpuSet receivers;
    for (const NicVector& entry : nic_.vectors) {
      if (entry.receive_queue) receivers |= planned.of(entry.vector);
    }
    return !receivers.empty() && situation_.processors.online_cpus_of(node).covers(receivers);
  }

  // Most drivers map transmit queues to CPUs themselves. Where none is mapped, each serves its vector's node.
  void steer_transmit() {
    const Positions planned{situation_, wishes_, When::Planned};
    std::map<SettingId, NodeId> nodes;
    for (const NicVector& entry : nic_.vectors) {
      const auto xps = entry.transmit_queue ? nic_.xps.find(*entry.transmit_queue) : nic_.xps.end();
      const auto node = leader(situation_.shares(evenly(planned.of(entry.vector))), 1);
      if (xps != nic_.xps.end() && node) nodes.emplace(xps->second, *node);
    }
    const auto is_mapped_by_others = [&](const auto& entry) {
      return !wishes_.present(entry.second).empty() && !wishes_.holding(entry.second);
    };
    const auto is_on_first_node = [&](const auto& entry) { return entry.second == nodes.begin()->second; };
    if (std::ranges::any_of(nic_.xps, is_mapped_by_others) || std::ranges::all_of(nodes, is_on_first_node)) return;
    for (const auto& [xps, node] : nodes) {
      wishes_.want(xps, situation_.processors.online_cpus_of(node).list(), Reason::FollowWorker, users_);
    }
  }

  const Situation& situation_;
  Wishes& wishes_;
  const Nic& nic_;
  Wishes::Subjects users_;
  CpuSet allowed_;
  CpuSet excluded_;          // by the policy. Others may have put the NIC on isolated or reserved CPUs on purpose.
  Wishes::Subjects remote_;  // those whose receive path is away from its goal
  CpuRates goal_;
  bool goal_is_allowed_ = true;
};

void advise_on(const NicPlanner& planner, std::string_view id, const std::string& text, std::vector<Advice>& advice) {
  for (const Subject* subject : planner.remote()) advice.push_back({subject->controller->name, std::string{id}, text});
}

void plan_nic(const Situation& situation, const Nic& nic, Wishes& wishes, std::vector<Advice>& advice) {
  Wishes::Subjects users;
  bool is_in_use = false;
  for (const Subject& subject : situation.subjects) {
    if (!subject.is_ours() || !uses(subject, nic)) continue;
    is_in_use = true;
    if (subject.is_placeable()) users.push_back(&subject);
  }
  if (!is_in_use) return;

  NicPlanner planner{situation, wishes, nic, std::move(users)};
  const std::string name = printable(nic.name);
  if (situation.policy.network == NetworkUse::Off) {
    return advise_on(planner, "network-off",
                     fmt::format("The receive path of {} is on another node, and the policy says network: off.", name),
                     advice);
  }
  const NicUse traffic =
      situation.policy.network == NetworkUse::Always ? NicUse::MostlyNvme : traffic_of(situation, nic);
  if (traffic == NicUse::MostlyOther) {
    return advise_on(planner, "nic-shared",
                     fmt::format("The receive path is on another node, but {} mostly carries other traffic, so it is "
                                 "left alone. To steer it all the same, set network: always.",
                                 name),
                     advice);
  }
  if (planner.is_tuned_by_others()) {
    planner.keep();
    return advise_on(planner, "nic-tuned",
                     fmt::format("The receive path is on another node, but somebody has set RPS or RFS on {}, so it is "
                                 "left alone. To override that, set takeover: true.",
                                 name),
                     advice);
  }
  if (traffic == NicUse::MostlyNvme && planner.needs_steering()) return planner.steer();
  planner.keep();
  advise_on(planner, "nic-shared",
            fmt::format("The receive path is on another node, but NVMe-TCP is not seen to be most of the traffic of "
                        "{}, so it is left alone. To steer it all the same, set network: always.",
                        name),
            advice);
}

}  // namespace

void plan_network(const Situation& situation, Wishes& wishes, std::vector<Advice>& advice) {
  for (const auto& [name, nic] : situation.snapshot.nics) {
    if (!nic.is_loopback) plan_nic(situation, nic, wishes, advice);
  }
}

}  // namespace nvmebalance
