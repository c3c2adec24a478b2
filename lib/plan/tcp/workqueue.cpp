#include <algorithm>

#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/tcp/path.hpp"
#include "plan/tcp/worker_cpus.hpp"

namespace nvmebalance {
namespace {

// What the TCP controllers together need from the settings that they share.
struct Demand {
  DesiredState::Views views;  // the controllers that need certain CPUs just now
  DesiredState::Views all;    // all that we may place
  CpuSet needed, allowed;
  bool is_unmet = false;        // some worker is away from where it should be
  bool is_inside_node = false;  // some worker should keep to a cluster or an L3
  bool lacks_room = false;      // the mask confines some worker to CPUs that are too busy
  Reason reason = Reason::FollowSubmitters;
};

// Adds what a controller's busy queues need. Returns their CPUs.
CpuSet follow_submitters(const WorkerCpusChooser& chooser, const Positions& now, const ControllerView& view,
                         Demand& demand) {
  const bool is_unbound = now.context.snapshot.tcp_workers.unbound;
  CpuSet cpus;
  Level narrowest = Level::Node;
  double outside_units = 0;
  for (const QueueLoad& load : view.queues) {
    if (!load.is_busy()) continue;
    const WorkerCpus chosen = chooser.choose(view, load);
    cpus |= chosen.cpus;
    narrowest = std::min(narrowest, chosen.level);
    demand.lacks_room |=
        chosen.lacks_room && worker_mask(now).intersects(chosen.cpus) && !worker_mask(now).covers(chosen.cpus);
    if (is_unbound && chosen.cpus.intersects(load.unit_cpus)) {
      outside_units += load.rate * share_outside(now.handler(view, load), load.unit_cpus);
    }
  }
  demand.is_inside_node |= narrowest != Level::Node;
  for (const Level level : {Level::Cluster, Level::Cache}) {
    demand.is_unmet |= level >= narrowest && has_remote_worker(now, view, level);
  }
  if (outside_units > notable_shortfall * view.rate) {
    demand.is_unmet = true;
    if (demand.reason == Reason::FollowSubmitters) demand.reason = Reason::OutsideUnit;
  }
  return cpus;
}

Demand demand_of(const PlanContext& context, const Positions& now, bool may_narrow) {
  const Positions planned{context, now.desired, When::Planned};
  const auto& mask = context.snapshot.tcp_workers.cpus;
  const WorkerCpusChooser chooser{now, mask && now.desired.held(*mask) ? worker_mask(now) : CpuSet{}, may_narrow};
  Demand demand;
  DesiredState::Views sharers;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    if (!view.controller->is_live()) continue;
    sharers.push_back(&view);
    if (!view.is_placeable()) {
      // We do not place this controller, but its workers share the mask. So the mask must keep the nodes that it uses.
      demand.needed |= context.nearest(view.allowed, cpus_of(view.submitted));
      continue;
    }
    const bool stays_home = view.strategy == Strategy::Device && view.home;
    const CpuSet cpus = stays_home                          ? context.nearest(view.allowed, *view.home)
                        : view.strategy == Strategy::Spread ? view.allowed
                                                            : follow_submitters(chooser, now, view, demand);
    demand.all.push_back(&view);
    demand.needed |= cpus;
    if (cpus.empty()) continue;
    demand.views.push_back(&view);

    if (stays_home) {
      demand.is_unmet = true;
      demand.reason = Reason::DeviceNode;
    } else if (has_remote_worker(now, view) || has_remote_worker(planned, view)) {
      // An unbound worker follows the receive path, so one that is in place now may leave with a NIC that we hand back.
      demand.is_unmet = true;
    }
  }
  demand.allowed = context.allowed_in_common(sharers);
  demand.needed &= demand.allowed;
  return demand;
}

// With a strict scope a worker runs in the L3 or on the node that woke it, so one mask can serve several loads.
std::string scope_for(const PlanContext& context, const Demand& demand) {
  const Distances& distances = context.distances;
  if (!demand.is_inside_node || !distances.has(Level::Cache)) return "numa";
  // A worker that is woken in an L3 outside the mask may run anywhere in the mask, even on another node. So `cache` is
  // for a mask on one node, or one that the node alone does not narrow to an L3.
  bool node_has_several = false;
  for (const Node& node : context.processors.nodes) {
    node_has_several |= distances.spans(Level::Cache, demand.needed & node.cpus);
  }
  return node_has_several || !distances.spans(Level::Node, demand.needed) ? "cache" : "numa";
}

void plan_workqueue(const PlanContext& context, const Demand& demand, const Positions& now, DesiredState& desired) {
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  const CpuSet& allowed = demand.allowed;
  const CpuSet& needed = demand.needed;
  const CpuSet mask = worker_mask(now);

  // The mask narrows only while some worker is remote, so a controller that pauses does not lose its node.
  const bool shuts_out = desired.held(*workers.cpus) && !mask.covers(needed);
  const bool is_rewritten = (demand.is_unmet || shuts_out) && !needed.empty();
  if (is_rewritten) {
    desired.want(workers.cpus, needed.list(), demand.reason, demand.views);
  } else if (!allowed.covers(mask)) {
    const CpuSet rest = mask.intersects(allowed) ? mask & allowed : context.nearest(allowed, mask);
    desired.want(workers.cpus, (rest | needed).list(), Reason::CpuNotAllowed, demand.all);
  }
  // A scope that we have set follows the mask, or it would keep the workers in one L3 of a wider mask.
  if (demand.is_unmet || (is_rewritten && workers.scope && desired.held(*workers.scope))) {
    desired.want(workers.scope, scope_for(context, demand), demand.reason, demand.views);
    desired.want(workers.strict, "1", demand.reason, demand.views);
  }
}

}  // namespace

void plan_shared_workers(const PlanContext& context, DesiredState& desired) {
  if (std::ranges::none_of(context.views_of(FinishedBy::TcpWorker), &ControllerView::is_ours)) return;
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  for (const auto& setting : {workers.cpus, workers.scope, workers.strict, workers.cpu_affinity_list}) {
    desired.keep(setting);
  }

  const Positions now{context, desired, When::Now};
  // A mask that had to be widened for lack of room would only fill up again, so it keeps to whole nodes for a while.
  const bool may_narrow =
      workers.unbound && workers.cpus && !context.history.evictions.find(*workers.cpus, context.now);
  Demand demand = demand_of(context, now, may_narrow);
  if (demand.lacks_room && desired.held(*workers.cpus)) {
    demand = demand_of(context, now, false);
    if (demand.reason == Reason::FollowSubmitters) demand.reason = Reason::Overloaded;
  }
  if (demand.all.empty()) return;
  if (workers.unbound && workers.cpus) {
    plan_workqueue(context, demand, now, desired);
  } else if (demand.is_unmet) {
    desired.want(workers.cpu_affinity_list, demand.needed.list(), demand.reason, demand.views);
  }
}

}  // namespace nvmebalance
