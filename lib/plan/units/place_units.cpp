#include <algorithm>

#include "plan/stages.hpp"
#include "plan/units/shortage.hpp"

namespace nvmebalance {
namespace {

// The share of a unit's I/O that must go to one node to draw it there, and to keep it there.
constexpr double share_to_narrow = 0.7, share_to_stay = 0.5;
constexpr double most_of_its_memory = 0.7;
// Less memory than this is about what a large server's caches hold, so its place hardly matters.
constexpr double least_notable_memory = 256 << 20;

// Where a unit should run to be near a controller: beside its TCP workers if they cannot move, else beside the device.
std::optional<NodeId> node_to_run_on(const PlanContext& context, const ControllerView& view) {
  CpuSet fixed;
  for (const Queue& queue : view.controller->queues) {
    if (queue.worker && !view.worker_follows_arrival && !worker_lever(context.policy, queue))
      fixed.insert(*queue.worker);
  }
  if (!fixed.empty() && !spans_nodes(context.processors, fixed)) return context.processors.node_of(fixed.front());
  return view.node.is_trusted() ? view.node.physical : std::nullopt;
}

// A unit's requests to all controllers.
struct UnitLoad {
  double rate = 0;
  double spanning = 0;               // the part of it on volumes that span nodes
  std::map<NodeId, double> by_node;  // the part of it that each node would be near to
  CpuRates submitted;
  std::multimap<double, const ControllerView*, std::greater<>> views;  // by their part of it
};

class UnitPlanner {
 public:
  UnitPlanner(const PlanContext& context, DesiredState& desired)
      : context_{context},
        desired_{desired},
        narrow_{narrow_units(context.history.journal)},
        spanning_{on_spanning_volumes(context)} {}

  UnitPlan place(const std::string& name, const Application& unit) {
    const UnitLoad load = load_of(name);
    UnitPlan plan{.name = name};
    for (const auto& [rate, view] : load.views) plan.controllers.push_back(view->controller->name);
    plan.obstacle = lasting_obstacle(name, unit);
    if (!plan.obstacle) plan.obstacle = choose_node(load, plan);
    const bool is_narrow = narrow_.contains(name);
    // A pause in its I/O is no reason to move its tasks twice.
    if (is_narrow && plan.obstacle == UnitObstacle::Idle) {
      plan.cpus = narrow_.at(name);
      plan.node = context_.processors.node_of(plan.cpus.front());
      if ((plan.cpus & context_.usable_cpus()) == plan.cpus) plan.obstacle.reset();
    }
    if (is_narrow && context_.history.short_of_cpu.contains(name)) plan.obstacle = UnitObstacle::NoRoom;
    if (!plan.obstacle) plan.obstacle = passing_obstacle(unit, load, plan);

    DesiredState::Views served;
    if (!load.views.empty()) served.push_back(load.views.begin()->second);
    if (!plan.obstacle) {
      desired_.want(unit.cpus, plan.cpus.list(), Reason::NearDrives, served);
    } else if (is_narrow) {
      desired_.want(unit.cpus, "", plan.obstacle == UnitObstacle::NoRoom ? Reason::ShortOfCpu : Reason::NoBetterNode,
                    served);
    }
    return plan;
  }

 private:
  [[nodiscard]] UnitLoad load_of(const std::string& name) const {
    UnitLoad load;
    for (const ControllerView& view : context_.views) {
      if (view.activity == nullptr || !view.activity->units.contains(name)) continue;
      const UnitActivity& seen = view.activity->units.at(name);
      const double rate = total(seen.submitted) + seen.written_back;
      load.rate += rate;
      load.views.emplace(rate, &view);
      add(load.submitted, seen.submitted);
      if (spanning_.contains(&view)) {
        load.spanning += rate;
      } else if (const auto node = node_to_run_on(context_, view); node && view.strategy != Strategy::Ignore) {
        load.by_node[*node] += rate;
      }
    }
    return load;
  }

  [[nodiscard]] std::optional<UnitObstacle> lasting_obstacle(const std::string& name, const Application& unit) const {
    using enum UnitObstacle;
    if (is_kubelets(unit.group)) return Kubelet;
    if (!context_.snapshot.applications.cpusets_keep_masks) return OldKernel;
    // Not even `takeover` overrides these: the CPUs of a service are its owner's decision.
    if (!unit.slice_cpus.empty() || (!narrow_.contains(name) && !desired_.present(unit.cpus).empty())) return CpusSet;
    if (!desired_.may_change(unit.cpus)) return CpusSet;
    if (!unit.thread_cpus.empty()) return ThreadsPinned;
    if (context_.activity.source != ActivitySource::Bpf) return Unobserved;
    return std::nullopt;
  }

  [[nodiscard]] std::optional<UnitObstacle> choose_node(const UnitLoad& load, UnitPlan& plan) const {
    if (load.rate < least_busy_rate) return UnitObstacle::Idle;
    // A narrow unit never goes straight to another node. It is widened first, and waits.
    const auto held = narrow_.find(plan.name);
    const bool is_narrow = held != narrow_.end();
    const double least = load.rate * (is_narrow ? share_to_stay : share_to_narrow);
    double known = load.spanning;
    for (const auto& [node, rate] : load.by_node) {
      known += rate;
      if (rate > least && (!is_narrow || context_.processors.online_cpus_of(node).intersects(held->second)))
        plan.node = node;
    }
    if (!plan.node) return known > least ? UnitObstacle::SpansNodes : UnitObstacle::NoNode;
    plan.cpus = context_.processors.online_cpus_of(*plan.node) & context_.usable_cpus();
    // On a host with one node there is nothing to narrow.
    if (plan.cpus.empty() || plan.cpus == context_.usable_cpus()) return UnitObstacle::NoNode;
    return std::nullopt;
  }

  [[nodiscard]] std::optional<UnitObstacle> memory_obstacle(const Application& unit, const UnitState& state,
                                                            NodeId node) const {
    double all = 0;
    double elsewhere = 0;
    double to_fit = 0;
    for (const auto& [where, memory] : state.memory) {
      all += memory.bytes;
      elsewhere += where == node ? 0 : memory.bytes;
      to_fit += where == node ? 0 : memory.anonymous_bytes;
    }
    for (const auto& [where, bytes] : unit.huge_pages) {
      all += bytes;
      elsewhere += where == node ? 0 : bytes;
    }
    // A node without memory takes it from its neighbours whoever runs there.
    const Node* found = context_.processors.find_node(node);
    if (found == nullptr || !found->has_memory) return std::nullopt;
    if (elsewhere >= std::max(least_notable_memory, most_of_its_memory * all)) return UnitObstacle::MemoryElsewhere;
    const auto& available = context_.snapshot.applications.available_memory;
    if (available.contains(node) && to_fit > static_cast<double>(available.at(node))) {
      return UnitObstacle::MemoryTooLarge;
    }
    return std::nullopt;
  }

  [[nodiscard]] std::optional<UnitObstacle> passing_obstacle(const Application& unit, const UnitLoad& load,
                                                             const UnitPlan& plan) {
    using enum UnitObstacle;
    const History& history = context_.history;
    const auto found = context_.activity.units.find(plan.name);
    const UnitState state = found == context_.activity.units.end() ? UnitState{} : found->second;
    if (!context_.policy.restore_on_exit) return NoRestore;
    if (desired_.vetoes().contains(unit.cpus)) return Guarded;
    if (const auto obstacle = plan.node ? memory_obstacle(unit, state, *plan.node) : NoNode) return obstacle;
    if (narrow_.contains(plan.name)) return std::nullopt;
    if (history.widenings.is_waiting(plan.name, context_.now)) return BackingOff;
    if (!state.demand || context_.activity.cpu_busy.empty()) return NoRoom;

    // It is taken to run where it submits. Units that this plan has placed already take their room first.
    const double moving = state.demand->cpus * (load.submitted.empty() ? 1 : share_outside(load.submitted, plan.cpus));
    double& arriving = arriving_[plan.cpus.front()];
    if (!has_room(context_.activity, *state.demand, plan.cpus, arriving + moving)) return NoRoom;
    arriving += moving;
    return std::nullopt;
  }

  const PlanContext& context_;
  DesiredState& desired_;
  std::map<std::string, CpuSet> narrow_;
  std::set<const ControllerView*> spanning_;
  std::map<CpuId, double> arriving_;  // CPUs' worth of work, by the first usable CPU of the node that it moves to
};

}  // namespace

std::vector<UnitPlan> place_units(const PlanContext& context, DesiredState& desired) {
  std::vector<UnitPlan> plans;
  if (context.snapshot.applications.units.empty()) return plans;
  UnitPlanner planner{context, desired};
  for (const auto& [name, unit] : context.snapshot.applications.units) {
    if (unit.is_listed && unit.is_running()) plans.push_back(planner.place(name, unit));
  }
  return plans;
}

}  // namespace nvmebalance
