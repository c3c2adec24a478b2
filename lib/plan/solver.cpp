#include "plan/solver.hpp"

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>

#include "plan/relief.hpp"

namespace nvmebalance {
namespace {

using Freedom = Task::Freedom;

// Unless it reaches the domain of most submitters, a move must gain this share of the present cost.
constexpr double least_relative_gain = 0.4;
// Some nodes are so close that no split gains that share. It is then enough that one submits this many times as much.
constexpr double clear_majority = 3;
// The scheduler moves a thread between the cores of a cluster all the time. Following it pays only at this rate.
constexpr double least_rate_to_follow_to_a_core = 50'000;
// A CPU that submits this share of a task's requests counts as its only submitter.
constexpr double lone_submitter_share = 0.9;

double mean_over(const CpuSet& cpus, const auto& value_on) {
  double sum = 0;
  for (const CpuId cpu : cpus) sum += value_on(cpu);
  return cpus.empty() ? 0 : sum / static_cast<double>(cpus.size());
}

class Solver {
 public:
  Solver(std::span<const Task> tasks, const Distances& distances, const Activity& activity)
      : tasks_{tasks}, distances_{distances}, placement_{tasks, distances}, headroom_{tasks, placement_, activity} {
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      if (tasks[index].freedom != Freedom::Displaced) placement_.put(index, tasks[index].at);
    }
  }

  // Returns whether anything moved.
  bool relieve_cpus() {
    std::set<std::size_t> moved = relieve(tasks_, placement_, headroom_);
    const bool any = !moved.empty();
    relieving_.merge(moved);
    return any;
  }

  void settle(const std::vector<std::size_t>& indices) {
    for (bool moved = true; moved;) {
      moved = false;
      for (const std::size_t index : indices) moved = take_turn(index) || moved;
    }
  }

  // Returns whether the task moved.
  bool take_turn(std::size_t index) {
    const CpuSet before = placement_.lift(index);
    const CpuSet after = tasks_[index].rate > 0 ? choose_for_busy(index, before) : choose_for_idle(index, before);
    placement_.put(index, after);
    return after != before;
  }

  [[nodiscard]] std::vector<Place> places() const {
    std::vector<Place> places;
    places.reserve(tasks_.size());
    for (std::size_t index = 0; index < tasks_.size(); ++index) {
      places.push_back({placement_.place_of(index), relieving_.contains(index)});
    }
    return places;
  }

 private:
  double cost(std::size_t index, const CpuSet& cpus) {
    return mean_over(cpus, [&](CpuId cpu) { return placement_.cost(index, cpu); });
  }

  bool is_nearer_node(std::size_t index, const CpuSet& from, CpuId to) {
    const auto is_neighbour = [&](CpuId cpu) { return distances_.share_node(cpu, to); };
    const double before = mean_over(from, [&](CpuId cpu) { return placement_.distance(index, cpu); });
    return !std::ranges::all_of(from, is_neighbour) && before - placement_.distance(index, to) >= least_clear_gain;
  }

  [[nodiscard]] double rate_from_node_of(std::size_t index, CpuId cpu) const {
    double sum = 0;
    for (const auto& [from, rate] : tasks_[index].submitted) sum += distances_.share_node(from, cpu) ? rate : 0;
    return sum;
  }

  [[nodiscard]] bool admits(std::size_t index, const CpuSet& from, const CpuSet& to) const {
    return std::ranges::all_of(to, [&](CpuId cpu) { return headroom_.admits(index, from, cpu); });
  }

  // The cheapest candidate of those that admit the task, if any does. One that is full counts as a clear loss, so that
  // its neighbour is preferred.
  CpuId cheapest(std::size_t index, const CpuSet& here) {
    return std::ranges::min(tasks_[index].candidates, {}, [&](CpuId cpu) {
      const double penalty = headroom_.has_room(index, cpu) ? 0 : least_clear_gain;
      return std::tuple{!headroom_.admits(index, here, cpu), placement_.cost(index, cpu) + penalty,
                        placement_.crowding_on(cpu)};
    });
  }

  // The CPU of the task's only submitter, if the task gains there and may be there.
  [[nodiscard]] std::optional<CpuId> lone_submitter_to_join(std::size_t index, const CpuSet& here) const {
    const Task& task = tasks_[index];
    if (!task.joins_lone_submitter) return std::nullopt;
    for (const auto& [cpu, rate] : task.submitted) {
      if (rate < lone_submitter_share * task.rate || !task.candidates.contains(cpu)) continue;
      if (here.contains(cpu) || (!relieving_.contains(index) && headroom_.admits(index, here, cpu))) return cpu;
    }
    return std::nullopt;
  }

  CpuSet choose_for_busy(std::size_t index, const CpuSet& here) {
    const Task& task = tasks_[index];
    if (const auto cpu = lone_submitter_to_join(index, here)) return {*cpu};
    if (here.empty()) return {cheapest(index, here)};
    const double present = cost(index, here);
    // Later turns may have taken away the reason for a move, and no write is better than a needless one.
    if (task.freedom != Freedom::Displaced && here != task.at && !relieving_.contains(index) &&
        cost(index, task.at) <= present && admits(index, here, task.at)) {
      return task.at;
    }
    const bool needs_harm = task.freedom == Freedom::ForHarm && here == task.at;
    const bool follows_to_core = !needs_harm && task.rate >= least_rate_to_follow_to_a_core && !task.eviction;
    const Level narrowest = follows_to_core ? Level::Core : Level::Cluster;
    if (present < least_clear_gain && !placement_.reaches_submitters(index, here, {}, narrowest)) return here;

    const CpuId best = cheapest(index, here);
    const double gain = present - placement_.cost(index, best);
    if (gain <= 0 || !headroom_.admits(index, here, best)) return here;
    if (placement_.reaches_submitters(index, here, best, narrowest)) return {best};

    const double local = mean_over(here, [&](CpuId cpu) { return rate_from_node_of(index, cpu); });
    const bool joins_majority = rate_from_node_of(index, best) > clear_majority * local;
    if (gain < least_clear_gain || (gain < least_relative_gain * present && !joins_majority)) return here;
    return needs_harm && !is_nearer_node(index, here, best) ? here : CpuSet{best};
  }

  CpuSet choose_for_idle(std::size_t index, const CpuSet& here) {
    const Task& task = tasks_[index];
    if (task.freedom == Freedom::ForHarm) return here;
    const auto crowding = [&](const CpuSet& cpus) {
      return mean_over(cpus, [&](CpuId cpu) { return placement_.crowding_on(cpu); });
    };
    if (task.freedom != Freedom::Displaced && here != task.at && crowding(task.at) <= crowding(here)) return task.at;

    // The last key lets nodes take turns. Without it, drives whose node is unknown would fill node 0 first.
    const CpuId best = std::ranges::min(task.candidates, {}, [&](CpuId cpu) {
      return std::tuple{placement_.crowding_on(cpu), placement_.load_on(cpu), !task.at.contains(cpu),
                        placement_.node_crowding(cpu)};
    });
    return here.empty() || crowding(here) - placement_.crowding_on(best) >= 1 ? CpuSet{best} : here;
  }

  std::span<const Task> tasks_;
  const Distances& distances_;
  Placement placement_;
  Headroom headroom_;
  std::set<std::size_t> relieving_;
};

}  // namespace

std::vector<Place> place(std::span<const Task> tasks, const Distances& distances, const Activity& activity) {
  std::vector<std::size_t> busy;
  std::vector<std::size_t> idle;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].freedom != Freedom::Fixed) (tasks[index].rate > 0 ? busy : idle).push_back(index);
  }
  // The busiest tasks choose first. Among idle ones, those with the fewest candidates do.
  std::ranges::stable_sort(busy, std::greater{}, [&](std::size_t index) { return tasks[index].rate; });
  std::ranges::stable_sort(idle, {}, [&](std::size_t index) { return tasks[index].candidates.size(); });

  Solver solver{tasks, distances, activity};
  for (const std::size_t index : busy) {
    if (tasks[index].freedom == Freedom::Displaced) solver.take_turn(index);
  }
  // A move towards submitters can make room for more relief. The two have different aims, so the rounds are bounded.
  constexpr int most_rounds = 4;
  solver.relieve_cpus();
  for (int round = 0; round < most_rounds; ++round) {
    solver.settle(busy);
    if (!solver.relieve_cpus()) break;
  }
  solver.settle(idle);
  return solver.places();
}

}  // namespace nvmebalance
