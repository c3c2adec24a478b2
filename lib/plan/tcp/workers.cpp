#include "plan/locality.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// An idle worker does no harm on an allowed CPU. A queue that only barred CPUs submit to is their own affair.
bool is_best_left_alone(const ControllerView& view, const QueueLoad& load, const CpuSet& at) {
  if (view.allowed.covers(at)) return !load.is_busy();
  return load.cpus.empty() || (!load.cpus.intersects(view.allowed) && load.cpus.covers(at));
}

PlacementRequest worker_request(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                                const QueueLoad& load) {
  const bool follows = load.is_busy() && view.strategy != Strategy::Spread;
  PlacementRequest request{.setting = worker_lever(context.policy, *load.queue), .served = {&view}};
  Task& task = request.task;
  task.at = {*load.queue->worker};
  if (follows) {
    task.rate = load.rate;
    task.submitted = load.submitted;
    task.work = load.work;
    task.handled = load.handled;
  }
  if (!view.is_placeable() || !request.setting) return request;
  if (request.setting == load.queue->worker_cpu) {
    if (is_best_left_alone(view, load, task.at)) return request;
    // nvme_tcp sends a request at once, without waking the worker, only from the worker's own CPU.
    task.joins_lone_submitter = true;
  }

  const bool stays_home = view.strategy == Strategy::Device && view.home;
  task.candidates = stays_home ? context.nearest(view.allowed, *view.home) : view.allowed;
  if (!task.candidates.covers(task.at)) {
    task.freedom = Task::Freedom::Displaced;
    request.reason = view.allowed.covers(task.at) ? Reason::DeviceNode : Reason::CpuNotAllowed;
    if (!follows && !load.cpus.empty()) task.candidates = context.nearest(task.candidates, load.cpus);
  } else if (follows) {
    // The first write is made only where the worker's place does harm: one to io_cpu cannot be undone.
    task.freedom = desired.held(*request.setting) ? Task::Freedom::Free : Task::Freedom::ForHarm;
  }
  if (view.strategy == Strategy::Submitters) keep_to_units(request, load.unit_cpus);
  return request;
}

}  // namespace

const std::optional<SettingId>& worker_lever(const Policy& policy, const Queue& queue) {
  return policy.irreversible && queue.io_cpu ? queue.io_cpu : queue.worker_cpu;
}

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

std::vector<PlacementRequest> worker_requests(const PlanContext& context, DesiredState& desired) {
  std::vector<PlacementRequest> requests;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    if (view.worker_follows_arrival) continue;
    for (const QueueLoad& load : view.queues) {
      if (!load.queue->worker || load.is_admin()) continue;
      requests.push_back(worker_request(context, desired, view, load));
      if (view.is_ours() && requests.back().setting == load.queue->worker_cpu) desired.keep(load.queue->worker_cpu);
    }
  }
  return requests;
}

}  // namespace nvmebalance
