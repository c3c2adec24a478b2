#include <algorithm>

#include "plan/locality.hpp"
#include "plan/stages.hpp"
#include "plan/tcp/path.hpp"

namespace nvmebalance {
namespace {

// A node that submits less of a queue's I/O than this would only draw its worker away from the others.
constexpr double least_share_for_workers = 0.35;

// The allowed CPUs that a controller's workers should have; empty if it has no need just now.
CpuSet cpus_for_workers(const PlanContext& context, const ControllerView& view) {
  if (view.strategy == Strategy::Device && view.home) return context.nearest(view.allowed, *view.home);
  if (view.strategy == Strategy::Spread) return view.allowed;
  CpuSet cpus;
  for (const QueueLoad& load : view.queues) {
    if (!load.is_busy()) continue;
    const NodeShares shares = context.shares(load.submitted);
    for (const auto& [node, share] : shares) {
      if (share >= least_share_for_workers || node == leader(shares)) cpus |= context.nearest(view.allowed, node);
    }
  }
  return cpus;
}

// What the TCP controllers together need from the settings that they share.
struct Demand {
  DesiredState::Views views;  // the controllers that need certain CPUs just now
  DesiredState::Views all;    // all that we may place
  CpuSet needed, allowed;
  bool is_unmet = false;  // some worker is away from where it should be
  Reason reason = Reason::FollowSubmitters;
};

Demand demand_of(const PlanContext& context, const Positions& now) {
  const Positions planned{context, now.desired, When::Planned};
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
    const CpuSet cpus = cpus_for_workers(context, view);
    demand.all.push_back(&view);
    demand.needed |= cpus;
    if (cpus.empty()) continue;
    demand.views.push_back(&view);

    if (view.strategy == Strategy::Device && view.home) {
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

void plan_workqueue(const PlanContext& context, const Demand& demand, const Positions& now, DesiredState& desired) {
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  const CpuSet& allowed = demand.allowed;
  const CpuSet& needed = demand.needed;
  const CpuSet mask = worker_mask(now);

  // The mask narrows only while some worker is remote, so a controller that pauses does not lose its node.
  const bool shuts_out = desired.held(*workers.cpus) && !mask.covers(needed);
  if ((demand.is_unmet || shuts_out) && !needed.empty()) {
    desired.want(workers.cpus, needed.list(), demand.reason, demand.views);
  } else if (!allowed.covers(mask)) {
    const CpuSet rest = mask.intersects(allowed) ? mask & allowed : context.nearest(allowed, mask);
    desired.want(workers.cpus, (rest | needed).list(), Reason::CpuNotAllowed, demand.all);
  }
  // With a strict NUMA scope a worker runs on the node that woke it, so one mask can serve loads on several nodes.
  if (demand.is_unmet) {
    desired.want(workers.scope, "numa", demand.reason, demand.views);
    desired.want(workers.strict, "1", demand.reason, demand.views);
  }
}

PlacementRequest worker_request(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                                const QueueLoad& load) {
  const bool follows = load.is_busy() && view.strategy != Strategy::Spread;
  PlacementRequest request{.setting = load.queue->io_cpu, .served = {&view}};
  Task& task = request.task;
  task = {
      .at = {*load.queue->worker}, .rate = follows ? load.rate : 0, .submitted = follows ? load.submitted : CpuRates{}};
  if (!context.policy.irreversible || !view.is_placeable() || !request.setting) return request;

  const bool stays_home = view.strategy == Strategy::Device && view.home;
  task.candidates = stays_home ? context.nearest(view.allowed, *view.home) : view.allowed;
  if (!task.candidates.covers(task.at)) {
    task.freedom = Task::Freedom::Displaced;
    request.reason = view.allowed.covers(task.at) ? Reason::DeviceNode : Reason::CpuNotAllowed;
    if (!follows && !load.cpus.empty()) task.candidates = context.nearest(task.candidates, load.cpus);
  } else if (follows) {
    // The first write cannot be undone, so only another node is reason enough for it.
    task.freedom = desired.held(*request.setting) ? Task::Freedom::Free : Task::Freedom::AcrossNodes;
  }
  return request;
}

}  // namespace

CpuRates worker_goal(const PlanContext& context, const ControllerView& view, const QueueLoad& load) {
  if (view.strategy == Strategy::Spread) return {};
  if (view.strategy == Strategy::Device && view.home) {
    return evenly(context.nearest(view.allowed, *view.home));
  }
  CpuRates goal;
  for (const auto& [cpu, rate] : load.submitted) {
    add(goal, evenly(view.allowed.contains(cpu) ? CpuSet{cpu} : context.nearest(view.allowed, CpuSet{cpu})), rate);
  }
  return goal;
}

bool has_remote_worker(const Positions& positions, const ControllerView& view) {
  const auto goal = [&](const QueueLoad& load) { return worker_goal(positions.context, view, load); };
  const auto worker = [&](const QueueLoad& load) { return positions.handler(view, load); };
  return shortfall(positions.context, view, goal, worker) > notable_shortfall;
}

std::vector<PlacementRequest> worker_requests(const PlanContext& context, const DesiredState& desired) {
  std::vector<PlacementRequest> requests;
  if (context.snapshot.tcp_workers.unbound) return requests;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    for (const QueueLoad& load : view.queues) {
      if (!load.queue->worker || load.is_admin()) continue;
      requests.push_back(worker_request(context, desired, view, load));
    }
  }
  return requests;
}

void plan_shared_workers(const PlanContext& context, DesiredState& desired) {
  if (std::ranges::none_of(context.views_of(FinishedBy::TcpWorker), &ControllerView::is_ours)) return;
  const TcpWorkers& workers = context.snapshot.tcp_workers;
  for (const auto& setting : {workers.cpus, workers.scope, workers.strict, workers.cpu_affinity_list}) {
    desired.keep(setting);
  }

  const Positions now{context, desired, When::Now};
  const Demand demand = demand_of(context, now);
  if (demand.all.empty()) return;
  if (workers.unbound && workers.cpus) {
    plan_workqueue(context, demand, now, desired);
  } else if (demand.is_unmet) {
    desired.want(workers.cpu_affinity_list, demand.needed.list(), demand.reason, demand.views);
  }
}

}  // namespace nvmebalance
