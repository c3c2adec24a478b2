#include "plan/locality.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

PlacementRequest worker_request(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                                const QueueLoad& load) {
  const bool follows = load.is_busy() && view.strategy != Strategy::Spread;
  PlacementRequest request{.setting = load.queue->io_cpu, .served = {&view}};
  Task& task = request.task;
  task.at = {*load.queue->worker};
  if (follows) {
    task.rate = load.rate;
    task.submitted = load.submitted;
    task.work = load.work;
    task.handled = load.handled;
  }
  if (!context.policy.irreversible || !view.is_placeable() || !request.setting) return request;

  const bool stays_home = view.strategy == Strategy::Device && view.home;
  task.candidates = stays_home ? context.nearest(view.allowed, *view.home) : view.allowed;
  if (!task.candidates.covers(task.at)) {
    task.freedom = Task::Freedom::Displaced;
    request.reason = view.allowed.covers(task.at) ? Reason::DeviceNode : Reason::CpuNotAllowed;
    if (!follows && !load.cpus.empty()) task.candidates = context.nearest(task.candidates, load.cpus);
  } else if (follows) {
    // The first write cannot be undone, so it is made only where the worker's place does harm.
    task.freedom = desired.held(*request.setting) ? Task::Freedom::Free : Task::Freedom::ForHarm;
  }
  if (view.strategy == Strategy::Submitters) keep_to_units(request, load.unit_cpus);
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
    if (view.allowed.contains(cpu)) {
      goal[cpu] += rate;
    } else {
      add(goal, evenly(context.nearest(view.allowed, CpuSet{cpu})), rate);
    }
  }
  return goal;
}

bool has_remote_worker(const Positions& positions, const ControllerView& view, Level level) {
  const auto goal = [&](const QueueLoad& load) { return worker_goal(positions.context, view, load); };
  const auto worker = [&](const QueueLoad& load) { return positions.handler(view, load); };
  return shortfall(positions.context, view, goal, worker, level) > notable_shortfall;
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

}  // namespace nvmebalance
