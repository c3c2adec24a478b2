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

Reason reason_for_move(const PlanContext& context, const PlacementRequest& request, const Place& to) {
  const Task& task = request.task;
  if (task.freedom == Task::Freedom::Displaced) return request.reason;
  if (to.relieves) return Reason::Overloaded;
  const bool is_nearer =
      distance_to_submitters(context, task, to.cpus) < distance_to_submitters(context, task, task.at);
  return is_nearer ? Reason::FollowSubmitters : Reason::Spread;
}

}  // namespace

void keep_to_units(PlacementRequest& request, const CpuSet& unit_cpus) {
  Task& task = request.task;
  if (task.freedom == Task::Freedom::Fixed || !task.candidates.intersects(unit_cpus)) return;
  task.candidates &= unit_cpus;
  if (task.freedom == Task::Freedom::Displaced || task.at.intersects(unit_cpus)) return;
  task.freedom = Task::Freedom::Displaced;
  request.reason = Reason::OutsideUnit;
}

void place_requests(const PlanContext& context, std::vector<PlacementRequest> requests, DesiredState& desired) {
  std::vector<Task> tasks;
  tasks.reserve(requests.size());
  for (PlacementRequest& request : requests) {
    Task& task = request.task;
    if (task.candidates.empty() || !desired.may_change(request.setting)) task.freedom = Task::Freedom::Fixed;
    if (task.freedom != Task::Freedom::Fixed && task.at.empty()) task.freedom = Task::Freedom::Displaced;
    if (task.work > 0 && request.setting) task.eviction = context.history.evictions.find(*request.setting, context.now);
    tasks.push_back(task);
  }

  const std::vector<Place> places = place(tasks, context.distances, context.activity);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const PlacementRequest& request = requests[index];
    if (request.task.freedom != Task::Freedom::Displaced && places[index].cpus == request.task.at) continue;
    desired.want(request.setting, places[index].cpus.list(), reason_for_move(context, request, places[index]),
                 request.served);
  }
}

}  // namespace nvmebalance
