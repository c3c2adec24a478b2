#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

double distance_to_submitters(const PlanContext& context, const Task& task, const CpuSet& cpus) {
  WeightedMean mean;
  for (const CpuId cpu : cpus) {
    for (const auto& [from, rate] : task.submitted) mean.add(context.distances.between(from, cpu), rate);
  }
  return mean.value().value_or(0);
}

Reason reason_for_move(const PlanContext& context, const PlacementRequest& request, const CpuSet& to) {
  const Task& task = request.task;
  if (task.freedom == Task::Freedom::Displaced) return request.reason;
  const bool is_nearer = distance_to_submitters(context, task, to) < distance_to_submitters(context, task, task.at);
  return is_nearer ? Reason::FollowSubmitters : Reason::Spread;
}

}  // namespace

void place_requests(const PlanContext& context, std::vector<PlacementRequest> requests, DesiredState& desired) {
  std::vector<Task> tasks;
  tasks.reserve(requests.size());
  for (PlacementRequest& request : requests) {
    Task& task = request.task;
    if (task.candidates.empty() || !desired.may_change(request.setting)) task.freedom = Task::Freedom::Fixed;
    if (task.freedom != Task::Freedom::Fixed && task.at.empty()) task.freedom = Task::Freedom::Displaced;
    tasks.push_back(task);
  }

  const std::vector<CpuSet> places = place(tasks, context.distances);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const PlacementRequest& request = requests[index];
    if (request.task.freedom != Task::Freedom::Displaced && places[index] == request.task.at) continue;
    desired.want(request.setting, places[index].list(), reason_for_move(context, request, places[index]),
                 request.served);
  }
}

}  // namespace nvmebalance
