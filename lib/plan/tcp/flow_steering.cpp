#include "plan/tcp/flow_steering.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "plan/domains.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {
namespace {

// Each rule is a call to read and a process to write. Further flows take slots.
constexpr std::size_t most_rules = 256;
// A flow that has its channel or slot loses it only to one that is this many times as busy.
constexpr double incumbent_weight = 2;
constexpr double share_of_one_cpu = 0.85;

bool is_near(const Distances& distances, const CpuRates& goal, const CpuSet& cpus) {
  return !cpus.empty() && std::ranges::none_of(std::array{Level::Cache, Level::Node}, [&](Level level) {
    if (!distances.has(level)) return false;
    const DomainShares shares{distances, level, goal};
    return shares.is_clear_lead(shares.largest(), shares.around(evenly(cpus)));
  });
}

// One of the goal's main CPUs or, if that is not usable, the nearest on its node. `taken` spreads flows over equals.
std::optional<CpuId> best_cpu(const PlanContext& context, const CpuRates& goal, const CpuSet& usable,
                              std::map<CpuId, double>& taken) {
  const auto node = leader(context.shares(goal));
  if (!node) return std::nullopt;
  const CpuSet on_node = context.processors.online_cpus_of(*node);
  double most = 0;
  for (const auto& [cpu, rate] : goal) most = std::max(most, on_node.contains(cpu) ? rate : 0);
  std::optional<CpuId> best;
  for (const auto& [cpu, rate] : goal) {
    if (on_node.contains(cpu) && rate >= most / 2 && (!best || taken[cpu] < taken[*best])) best = cpu;
  }
  if (!best || usable.contains(*best)) return best;
  const CpuSet others = usable & on_node;
  if (others.empty()) return std::nullopt;
  return std::ranges::min(others, {},
                          [&](CpuId cpu) { return std::pair{context.distances.between(*best, cpu), taken[cpu]}; });
}

bool has_lone_submitter(const CpuRates& goal) {
  const double all = total(goal);
  return std::ranges::any_of(goal, [&](const auto& entry) { return entry.second >= share_of_one_cpu * all; });
}

}  // namespace

FlowSteering::FlowSteering(const PlanContext& context, DesiredState& desired, const Nic& nic, DesiredState::Views users,
                           CpuSet usable)
    : context_{context},
      desired_{desired},
      nic_{nic},
      users_{std::move(users)},
      usable_{std::move(usable)},
      flows_{flows_on(context, nic)} {}

void FlowSteering::keep() {
  desired_.keep(nic_.steering.slots);
  // Ours is the more exact, so some NICs would prefer it to a wider rule that somebody has added since.
  for (const SettingId& rule : nic_.steering.rules) {
    if (!nic_.steering.under_wide_rule.contains(rule.item)) desired_.keep(rule);
  }
  // A vector that was in place already needed no write, but irqbalance must go on leaving it there.
  for (const NicVector& entry : nic_.vectors) {
    if (!desired_.bans().ours.contains(entry.vector.irq) || !entry.vector.affinity) continue;
    const SettingId& id = *entry.vector.affinity;
    const CpuSet mask = CpuSet::list_or_empty(desired_.present(id));
    if (!desired_.held(id) && !desired_.is_claimed(id) && mask.size() == 1 && usable_.covers(mask)) {
      desired_.want(id, mask.list(), Reason::FollowWorker, users_);
    }
  }
}

bool FlowSteering::has_placed(const NicVector& entry) const {
  const auto queue = entry.receive_queue ? entry.receive_queue : entry.transmit_queue;
  return queue && placed_.contains(*queue);
}

bool FlowSteering::is_table_theirs() const {
  const auto& id = nic_.steering.slots;
  if (!id || context_.policy.takeover || desired_.held(*id)) return false;
  return desired_.is_yielded(*id) || desired_.present(id) != RssTable::default_value;
}

bool FlowSteering::may_write(const std::optional<SettingId>& id) const {
  return desired_.may_change(id) && !desired_.vetoes().contains(*id);
}

std::vector<Channel> FlowSteering::find_channels() const {
  const Positions planned{context_, desired_, When::Planned};
  const Positions now{context_, desired_, When::Now};
  // A queue that somebody's table leaves out is kept for another use, such as AF_XDP, which would swallow our replies.
  const RssTable& table = nic_.steering.table;
  const bool has_reserved_queues = !context_.policy.takeover && !table.slots.empty() &&
                                   !table.is_default(nic_.receive_queues.size()) &&
                                   !(nic_.steering.slots && desired_.held(*nic_.steering.slots));
  std::vector<Channel> channels;
  for (const NicVector& entry : nic_.vectors) {
    const Vector& vector = entry.vector;
    if (!entry.receive_queue || !vector.affinity) continue;
    if (has_reserved_queues && std::ranges::count(table.slots, *entry.receive_queue) == 0) continue;
    Channel channel{.queue = *entry.receive_queue, .at = planned.of(vector)};
    channel.is_movable = desired_.is_managed(vector) != true && !vector.foreign_sharers && may_write(vector.affinity);
    channel.is_held = desired_.held(*vector.affinity) != nullptr;
    if (const auto xps = nic_.xps.find(channel.queue); xps != nic_.xps.end()) channel.senders = now.cpus(xps->second);
    if (channel.is_movable || usable_.covers(channel.at)) channels.push_back(std::move(channel));
  }
  return channels;
}

// The busy flows, the weightiest first.
std::vector<FlowSteering::Aim> FlowSteering::aim_flows(const ReceiveMap& now,
                                                       const std::vector<Channel>& channels) const {
  const Positions planned{context_, desired_, When::Planned};
  const CpuSet with_room = usable_ - context_.history.pacing.cpus_without_free_vector(context_.now);
  std::set<unsigned> ours;
  for (const Channel& channel : channels) {
    const auto xps = nic_.xps.find(channel.queue);
    if (channel.is_held || (xps != nic_.xps.end() && desired_.held(xps->second))) ours.insert(channel.queue);
  }
  std::vector<Aim> aims;
  std::map<CpuId, double> taken;
  for (const NicFlow& flow : flows_) {
    const QueueLoad& load = *flow.load;
    if (!load.is_busy() || !flow.view->is_placeable()) continue;
    Aim aim{.flow = &flow, .goal = reply_goal(planned, *flow.view, load), .weight = load.rate};
    if (aim.goal.empty()) continue;
    const bool follows = flow.view->worker_follows_arrival;
    CpuSet usable = with_room & flow.view->allowed;
    if (follows && usable.intersects(load.unit_cpus)) usable &= load.unit_cpus;
    // The scheduler tends to move a submitter off the CPU that takes its interrupts, so one is not chased inside its
    // cache.
    const CpuSet at = now.cpus_of(flow);
    const bool stays = follows && load.cpus.size() > 1 && at.size() == 1 && usable.covers(at) &&
                       is_near(context_.distances, aim.goal, at) &&
                       (ours.contains(now.queue_of(flow)) || !has_lone_submitter(aim.goal));
    aim.cpu = stays ? at.front() : best_cpu(context_, aim.goal, usable, taken);
    if (aim.cpu) taken[*aim.cpu] += load.rate;
    if (aim.cpu && at == CpuSet{*aim.cpu}) aim.weight *= incumbent_weight;
    aims.push_back(std::move(aim));
  }
  std::ranges::stable_sort(aims, std::greater{}, &Aim::weight);
  return aims;
}

// Takes the CPU away from each flow that is left without a lever.
void FlowSteering::choose_levers(std::vector<Aim>& aims) const {
  if (nic_.receive_queues.size() == 1) return;  // its vector is the lever
  const NicSteering& steering = nic_.steering;
  const auto held = static_cast<std::size_t>(
      std::ranges::count_if(steering.rules, [&](const SettingId& rule) { return desired_.held(rule) != nullptr; }));
  std::size_t room = std::min(steering.free_rules, most_rules - std::min(held, most_rules));
  const bool has_slots = may_write(steering.slots) && !is_table_theirs();
  std::set<std::size_t> slots;
  for (Aim& aim : aims) {
    const NicFlow& flow = *aim.flow;
    if (!aim.cpu) continue;
    if (!desired_.present(flow.rule).empty()) {
      aim.is_by_rule = may_write(flow.rule) && (desired_.held(*flow.rule) || context_.policy.takeover);
      if (!aim.is_by_rule || flow.is_under_wide_rule) aim.cpu.reset();
    } else if (room > 0 && may_write(flow.rule) && !flow.is_under_wide_rule) {
      aim.is_by_rule = true;
      --room;
    } else if (!has_slots || !flow.slot || !slots.insert(*flow.slot).second) {
      aim.cpu.reset();
    }
  }
}

bool FlowSteering::steer() {
  if (flows_.empty()) return false;
  const ReceiveMap now{{context_, desired_, When::Now}, nic_};
  std::vector<Channel> channels = find_channels();
  std::vector<Aim> aims = aim_flows(now, channels);
  choose_levers(aims);

  std::map<CpuId, ChannelDemand> demands;
  for (const Aim& aim : aims) {
    if (!aim.cpu) continue;
    demands[*aim.cpu].weight += aim.weight;
    demands[*aim.cpu].queues.insert(now.queue_of(*aim.flow));
  }
  match_channels(demands, channels, context_.distances);

  std::map<std::size_t, unsigned> slots;
  for (Aim& aim : aims) {
    if (aim.cpu && demands.at(*aim.cpu).channel == nullptr) aim.cpu.reset();
    if (!aim.cpu) continue;
    const unsigned queue = demands.at(*aim.cpu).channel->queue;
    placed_.insert(queue);
    if (aim.is_by_rule) {
      desired_.want(aim.flow->rule, std::to_string(queue), Reason::FollowWorker, {aim.flow->view});
    } else if (nic_.receive_queues.size() > 1) {
      slots[*aim.flow->slot] = queue;
    }
  }
  if (placed_.empty()) return false;
  want_vectors(channels);
  want_slots(slots);
  want_transmit(aims, demands);
  return are_all_near(aims);
}

void FlowSteering::want_vectors(const std::vector<Channel>& channels) {
  std::map<unsigned, CpuId> claims;
  for (const Channel& channel : channels) {
    if (channel.claim) claims[channel.queue] = *channel.claim;
  }
  for (const NicVector& entry : nic_.vectors) {
    if (!has_placed(entry) || desired_.is_managed(entry.vector) == true || entry.vector.foreign_sharers) continue;
    const auto claim = claims.find(entry.receive_queue ? *entry.receive_queue : *entry.transmit_queue);
    if (claim == claims.end()) continue;
    desired_.want(entry.vector.affinity, CpuSet{claim->second}.list(), Reason::FollowWorker, users_);
  }
}

// An idle flow shows no hash, so the slots that we changed before are kept for as long as they could all belong to one.
void FlowSteering::want_slots(const std::map<std::size_t, unsigned>& queues) {
  if (queues.empty()) return;
  const RssTable& present = nic_.steering.table;
  const std::size_t size = present.slots.size();
  const std::size_t count = nic_.receive_queues.size();
  const auto with_flows = [&](RssTable table) {
    for (const auto& [slot, queue] : queues) table.slots[slot] = queue;
    return table;
  };
  const JournalEntry* held = desired_.held(*nic_.steering.slots);
  const std::string& original = held != nullptr ? held->original : desired_.present(nic_.steering.slots);
  const RssTable fresh =
      with_flows(original == RssTable::default_value ? RssTable::even(present.nearest_layout(), size, count)
                                                     : RssTable::parse(original, size, count).value_or(present));
  std::size_t connections = 0;
  for (const ControllerView* user : users_) connections += user->queues.size();

  RssTable table = with_flows(present);
  if (table.slots_unlike(fresh).size() + queues.size() > connections || table.queues_used() < fresh.queues_used()) {
    table = fresh;
  }
  // A default table is written by a reset, which gives the cyclic layout.
  if (table != present && table.is_default(count))
    table = with_flows(RssTable::even(RssTable::Layout::Cyclic, size, count));
  desired_.want(nic_.steering.slots, table.value(count), Reason::FollowWorker, users_);
}

// Each sending CPU leaves the other transmit queues' maps, so that its completions interrupt the same CPU.
void FlowSteering::want_transmit(const std::vector<Aim>& aims, const std::map<CpuId, ChannelDemand>& demands) {
  for (const auto& [queue, xps] : nic_.xps) desired_.keep(xps);
  const auto is_theirs = [&](const auto& entry) {
    return desired_.is_yielded(entry.second) ||
           (!nic_.driver_sets_xps && !context_.policy.takeover && !desired_.present(entry.second).empty() &&
            !desired_.held(entry.second));
  };
  if (nic_.xps.size() < 2 || std::ranges::any_of(nic_.xps, is_theirs)) return;

  std::map<unsigned, CpuSet> senders, neighbours;  // by queue
  CpuSet all_senders;
  for (const Aim& aim : aims) {
    if (!aim.cpu) continue;
    const unsigned queue = demands.at(*aim.cpu).channel->queue;
    if (!nic_.xps.contains(queue)) continue;
    // A worker that follows its replies may send from any CPU of the node.
    const bool follows = aim.flow->view->worker_follows_arrival;
    if (follows) neighbours[queue] |= context_.processors.online_cpus_of(context_.processors.node_of(*aim.cpu).value());
    all_senders |= senders[queue] |= follows ? CpuSet{*aim.cpu} : main_cpus(aim.goal);
  }
  const Positions now{context_, desired_, When::Now};
  for (const auto& [queue, xps] : nic_.xps) {
    CpuSet cpus = now.cpus(xps) - all_senders;
    if (senders.contains(queue)) {
      const JournalEntry* held = desired_.held(xps);
      const CpuSet original = held != nullptr ? CpuSet::list_or_empty(held->original) : now.cpus(xps);
      cpus = ((original.empty() ? neighbours[queue] : original) - all_senders) | senders[queue];
      cpus &= context_.processors.online;
    }
    if (cpus != now.cpus(xps)) desired_.want(xps, cpus.list(), Reason::FollowWorker, users_);
  }
}

bool FlowSteering::are_all_near(const std::vector<Aim>& aims) const {
  const Positions planned{context_, desired_, When::Planned};
  for (const ControllerView* user : users_) {
    const auto is_unseen = [&](const QueueLoad& load) {
      return load.is_busy() && load.flow == nullptr && !reply_goal(planned, *user, load).empty();
    };
    if (std::ranges::any_of(user->queues, is_unseen)) return false;
  }
  const ReceiveMap after{planned, nic_};
  return std::ranges::all_of(aims, [&](const Aim& aim) {
    const CpuSet at = after.cpus_of(*aim.flow);
    return usable_.covers(at) && is_near(context_.distances, aim.goal, at);
  });
}

}  // namespace nvmebalance
