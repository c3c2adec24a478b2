#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

double distance_to_submitters(const Situation& situation, const Task& task, const CpuSet& cpus) {
  WeightedMean mean;
  for (const CpuId cpu : cpus) {
    for (const auto& [from, rate] : task.submitted) mean.add(situation.distances.between(from, cpu), rate);
  }
  return mean.value().value_or(0);
}

Reason reason_for_move(const Situation& situation, const Mover& mover, const CpuSet& to) {
  const Task& task = mover.task;
  if (task.freedom == Task::Freedom::Displaced) return mover.reason;
  const bool is_nearer = distance_to_submitters(situation, task, to) < distance_to_submitters(situation, task, task.at);
  return is_nearer ? Reason::FollowSubmitters : Reason::Spread;
}

}  // namespace

void place_movers(const Situation& situation, std::vector<Mover> movers, Wishes& wishes) {
  std::vector<Task> tasks;
  tasks.reserve(movers.size());
  for (Mover& mover : movers) {
    Task& task = mover.task;
    if (task.candidates.empty() || !wishes.may_change(mover.setting)) task.freedom = Task::Freedom::Fixed;
    if (task.freedom != Task::Freedom::Fixed && task.at.empty()) task.freedom = Task::Freedom::Displaced;
    tasks.push_back(task);
  }

  const std::vector<CpuSet> places = place(tasks, situation.distances);
  for (std::size_t index = 0; index < movers.size(); ++index) {
    const Mover& mover = movers[index];
    if (mover.task.freedom != Task::Freedom::Displaced && places[index] == mover.task.at) continue;
    wishes.want(mover.setting, places[index].list(), reason_for_move(situation, mover, places[index]), mover.served);
  }
}

}  // namespace nvmebalance
