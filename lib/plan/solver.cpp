#include "plan/solver.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>

namespace nvmebalance {
namespace {

using Freedom = Task::Freedom;

// A move must gain more than a hop inside an L3 cache, since the scheduler moves submitters that far all the time.
constexpr double least_clear_gain = Distances::same_l3 + 1;
// It must also gain this share of the present cost. Between two nodes that takes a split of about two to one, which
// noise on an even load does not reach.
constexpr double least_relative_gain = 0.4;
// Some nodes are so close that no split gains that share. It is then enough that one submits this many times as much.
constexpr double clear_majority = 3;

double mean_over(const CpuSet& cpus, const auto& value_on) {
  double sum = 0;
  for (const CpuId cpu : cpus) sum += value_on(cpu);
  return cpus.empty() ? 0 : sum / static_cast<double>(cpus.size());
}

class Solver {
 public:
  Solver(std::span<const Task> tasks, const Distances& distances)
      : tasks_{tasks}, distances_{distances}, placement_{tasks, distances} {
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      if (tasks[index].freedom != Freedom::Displaced) placement_.put(index, tasks[index].at);
    }
  }

  // Returns whether the task moved.
  bool take_turn(std::size_t index) {
    const CpuSet before = placement_.lift(index);
    const CpuSet after = tasks_[index].rate > 0 ? choose_for_busy(index, before) : choose_for_idle(index, before);
    placement_.put(index, after);
    return after != before;
  }

  [[nodiscard]] std::vector<CpuSet> places() && { return std::move(placement_).places(); }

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

  CpuSet choose_for_busy(std::size_t index, const CpuSet& here) {
    const Task& task = tasks_[index];
    const double present = cost(index, here);
    // Later turns may have taken away the reason for a move, and no write is better than a needless one.
    if (task.freedom != Freedom::Displaced && here != task.at && cost(index, task.at) <= present) return task.at;
    if (!here.empty() && present < least_clear_gain) return here;

    const CpuId best = std::ranges::min(task.candidates, {}, [&](CpuId cpu) {
      return std::pair{placement_.cost(index, cpu), placement_.crowding_on(cpu)};
    });
    if (here.empty()) return {best};
    const double gain = present - placement_.cost(index, best);
    const double local = mean_over(here, [&](CpuId cpu) { return rate_from_node_of(index, cpu); });
    const bool joins_majority = rate_from_node_of(index, best) > clear_majority * local;
    if (gain < least_clear_gain || (gain < least_relative_gain * present && !joins_majority)) return here;
    if (task.freedom == Freedom::AcrossNodes && here == task.at && !is_nearer_node(index, here, best)) return here;
    return {best};
  }

  CpuSet choose_for_idle(std::size_t index, const CpuSet& here) {
    const Task& task = tasks_[index];
    if (task.freedom == Freedom::AcrossNodes) return here;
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
};

}  // namespace

std::vector<CpuSet> place(std::span<const Task> tasks, const Distances& distances) {
  std::vector<std::size_t> busy;
  std::vector<std::size_t> idle;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].freedom != Freedom::Fixed) (tasks[index].rate > 0 ? busy : idle).push_back(index);
  }
  // The busiest tasks choose first. Among idle ones, those with the fewest candidates do.
  std::ranges::stable_sort(busy, std::greater{}, [&](std::size_t index) { return tasks[index].rate; });
  std::ranges::stable_sort(idle, {}, [&](std::size_t index) { return tasks[index].candidates.size(); });

  Solver solver{tasks, distances};
  const auto settle = [&](const std::vector<std::size_t>& indices) {
    for (bool moved = true; moved;) {
      moved = false;
      for (const std::size_t index : indices) moved = solver.take_turn(index) || moved;
    }
  };
  settle(busy);
  settle(idle);
  return std::move(solver).places();
}

}  // namespace nvmebalance
