#include "plan/context.hpp"

#include <algorithm>
#include <limits>

#include "plan/finisher.hpp"
#include "plan/tcp/binding.hpp"

namespace nvmebalance {
namespace {

// Unless one node submits this share, noise decides which node submits most.
constexpr double clear_lead = 0.7;

// Divides a controller's submissions among its queues, for an observer that cannot tell the queues apart. A CPU may be
// in one queue for reads and another for writes, and then their interrupt counts give the split.
void divide_among_queues(const CpuRates& submitted, std::vector<QueueLoad>& loads) {
  std::map<CpuId, std::vector<QueueLoad*>> queues_of;
  for (QueueLoad& load : loads) {
    if (load.is_admin() || load.queue->polled) continue;
    for (const CpuId cpu : load.cpus) queues_of[cpu].push_back(&load);
  }
  const auto weight = [](const QueueLoad* load) { return total(load->handled) + 1; };
  for (const auto& [cpu, rate] : submitted) {
    double all = 0;
    for (const QueueLoad* load : queues_of[cpu]) all += weight(load);
    for (QueueLoad* load : queues_of[cpu]) load->submitted[cpu] = rate * weight(load) / all;
  }
}

// Sockets from two addresses to one target can have the same port. The controller's own source then tells them apart.
void find_socket(const Connection& connection, const TcpFlow& flow, QueueLoad& load) {
  if (std::ranges::count(connection.ports, flow.port) == 0) return;
  for (const Socket& socket : connection.sockets) {
    if (socket.local_port != flow.local_port) continue;
    if (load.socket == nullptr || socket.local_address == connection.source_address) load.socket = &socket;
    load.flow = &flow;
  }
}

std::vector<QueueLoad> loads_of(const Controller& controller, const ControllerActivity& seen,
                                const Processors& processors) {
  std::vector<QueueLoad> loads;
  loads.reserve(controller.queues.size());
  for (const Queue& queue : controller.queues) {
    QueueLoad& load = loads.emplace_back(QueueLoad{.queue = &queue, .cpus = queue.cpus & processors.online});
    const auto found = seen.queues.find(queue.id);
    if (found == seen.queues.end() || load.is_admin()) continue;
    load.submitted = found->second.submitted;
    load.handled = found->second.handled;
    load.received = found->second.received;
    load.arrived = found->second.arrived;
    if (found->second.flow && controller.connection) find_socket(*controller.connection, *found->second.flow, load);
  }
  if (seen.source == ActivitySource::Perf || seen.source == ActivitySource::Supposed)
    divide_among_queues(seen.submitted, loads);

  for (QueueLoad& load : loads) {
    load.rate = total(load.submitted);
    if (seen.source == ActivitySource::Interrupts) {
      // Interrupts tell which queue is busy, and so the submitters' node only if the queue has just one.
      load.rate = total(load.handled);
      load.submitters_are_guessed = true;
      if (load.rate > 0 && !spans_nodes(processors, load.cpus)) load.submitted = evenly(load.cpus, load.rate);
    }
    if (load.rate <= 0) load.submitted.clear();
  }
  return loads;
}

// The observer counts a unit's requests by CPU and not by queue, so each queue gets the unit's share of each of its
// CPUs.
void find_units(const ControllerActivity& seen, QueueLoad& load) {
  constexpr double least_share_of_one = 0.1;
  constexpr double least_share_of_all = 0.85;
  double confined = 0;
  for (const auto& [name, unit] : seen.units) {
    if (unit.cpus.empty()) continue;
    double rate = 0;
    for (const auto& [cpu, from_cpu] : load.submitted) {
      const auto its = unit.submitted.find(cpu);
      const auto all = seen.submitted.find(cpu);
      if (its == unit.submitted.end() || all == seen.submitted.end() || all->second <= 0) continue;
      rate += from_cpu * std::min(its->second / all->second, 1.0);
    }
    if (rate < least_share_of_one * load.rate) continue;
    confined += rate;
    load.units.emplace_back(name);
    load.unit_cpus |= unit.cpus;
  }
  if (confined >= least_share_of_all * load.rate) return;
  load.units.clear();
  load.unit_cpus = {};
}

void add_activity(ControllerView& view, const PlanContext& context) {
  const auto found = context.activity.controllers.find(view.controller->name);
  if (found != context.activity.controllers.end() && found->second.source != ActivitySource::None) {
    view.activity = &found->second;
  }
  const ControllerActivity nothing;
  const ControllerActivity& seen = view.activity ? *view.activity : nothing;
  view.queues = loads_of(*view.controller, seen, context.processors);

  view.submitted = seen.submitted;
  view.rate = total(seen.submitted);
  if (seen.source == ActivitySource::Interrupts) {
    for (const QueueLoad& load : view.queues) {
      view.rate += load.rate;
      add(view.submitted, load.submitted);
    }
    const auto is_unknown = [](const QueueLoad& load) { return load.is_busy() && load.submitted.empty(); };
    if (std::ranges::any_of(view.queues, is_unknown)) view.submitted.clear();
    // Interrupt counts say nothing about a controller that has no vectors.
    if (!view.finisher->has_vectors()) view.activity = nullptr;
  }
  if (!view.is_busy()) return view.submitted.clear();

  const double seconds_each = view.finisher->seconds_per_request(seen.wire_bytes / view.rate);
  for (QueueLoad& load : view.queues) {
    if (!load.is_busy() || load.queue->polled) continue;
    load.work = load.rate * seconds_each;
    find_units(seen, load);
  }
}

// The node with the largest share. A tie has none, because the lowest number would otherwise always win.
std::optional<NodeId> sole_leader(const NodeShares& shares) {
  const auto node = leader(shares);
  const auto is_tied = [&](const auto& entry) { return node && entry.second > shares.at(*node) - 1e-9; };
  return std::ranges::count_if(shares, is_tied) == 1 ? node : std::nullopt;
}

ControllerView view_of(const Controller& controller, const PlanContext& context) {
  const Processors& processors = context.processors;
  const Rule* rule = context.policy.rule_for(controller, context.snapshot.volumes);
  ControllerView view{.controller = &controller, .finisher = &finisher_of(controller), .rule = rule};
  view.strategy = rule && rule->strategy ? *rule->strategy : context.policy.strategy;

  view.allowed = (processors.online & view.finisher->cpu_limit(context.snapshot)) - processors.isolated -
                 context.policy.exclude_cpus;
  if (rule && rule->cpus) view.allowed &= *rule->cpus;
  view.allowed_for_irqs = view.allowed - processors.reserved;

  add_activity(view, context);
  view.worker_follows_arrival = judge_worker_follows_arrival(context, view);

  const NodeShares submitters = context.shares(view.submitted);
  view.node = node_of(context.snapshot, controller, rule ? rule->node : std::nullopt);
  view.effective_node = effective_node(view.node, sole_leader(submitters));
  if (view.node.is_trusted() || submitters.empty() || leader(submitters, clear_lead)) {
    view.home = view.effective_node;
  }
  return view;
}

// The members of `cpus` for which `distance` is least.
CpuSet least_distant(const CpuSet& cpus, const auto& distance) {
  CpuSet best;
  double least = std::numeric_limits<double>::infinity();
  for (const CpuId cpu : cpus) {
    const double here = distance(cpu);
    if (here < least) best = {};
    if (here <= least) best.insert(cpu);
    least = std::min(least, here);
  }
  return best;
}

}  // namespace

bool ControllerView::is_subject_of(const Veto& veto) const {
  return veto.controller.empty() ? finisher->shares_settings() : veto.controller == controller->name;
}

PlanContext::PlanContext(const Snapshot& machine, const Activity& seen, const Policy& rules, const History& past,
                         Time time)
    : snapshot{machine},
      processors{machine.processors},
      activity{seen},
      policy{rules},
      history{past},
      now{time},
      distances{machine.processors} {
  for (const Controller& controller : machine.controllers) views.push_back(view_of(controller, *this));
}

CpuSet PlanContext::allowed_in_common(std::span<const ControllerView* const> sharers) const {
  CpuSet allowed;
  for (const ControllerView* sharer : sharers) allowed |= sharer->allowed;
  for (const Node& node : processors.nodes) {
    CpuSet for_all = allowed & node.cpus;
    for (const ControllerView* sharer : sharers) {
      if (sharer->allowed.intersects(node.cpus)) for_all &= sharer->allowed;
    }
    if (!for_all.empty()) allowed = (allowed - node.cpus) | for_all;
  }
  return allowed;
}

CpuSet PlanContext::nearest(const CpuSet& allowed, const CpuSet& cpus) const {
  std::map<std::optional<NodeId>, CpuId> one_of_each_node;
  for (const CpuId cpu : cpus& processors.online) one_of_each_node.emplace(processors.node_of(cpu), cpu);
  CpuSet near;
  for (const auto& entry : one_of_each_node) {
    near |= least_distant(
        allowed, [&](CpuId cpu) { return std::max(distances.between(entry.second, cpu), Distances::same_node); });
  }
  return near;
}

CpuSet PlanContext::nearest(const CpuSet& allowed, NodeId node) const {
  if (const CpuSet cpus = processors.online_cpus_of(node); !cpus.empty()) return nearest(allowed, cpus);
  const Node* from = processors.find_node(node);
  return least_distant(allowed, [&](CpuId cpu) {
    const auto to = processors.node_of(cpu);
    return from && to && from->distances.contains(*to) ? from->distances.at(*to) : std::numeric_limits<unsigned>::max();
  });
}

}  // namespace nvmebalance
