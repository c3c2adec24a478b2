#include "plan/solver.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <tuple>

#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

using Freedom = Task::Freedom;

// More than a hop inside an L3, which the scheduler makes all the time.
constexpr double least_clear_gain = Distances::same_l3 + 1;
// Between two nodes this takes a split of about two to one, which noise on an even load does not reach.
constexpr double least_relative_gain = 0.4;
// Where nodes are so close that no split gains that much, a lead of this many to one counts instead.
constexpr double clear_majority = 3;

// An amount on each CPU. Whole numbers, so that taking a task away and putting it back leaves no trace.
class Tally {
 public:
  void add(const CpuSet& cpus, double amount) {
    if (cpus.empty()) return;
    const std::int64_t each = std::llround(amount * scale / static_cast<double>(cpus.size()));
    for (const CpuId cpu : cpus) {
      if (number(cpu) >= amounts_.size()) amounts_.resize(number(cpu) + 1);
      amounts_[number(cpu)] += each;
    }
  }
  [[nodiscard]] double on(CpuId cpu) const {
    return number(cpu) < amounts_.size() ? static_cast<double>(amounts_[number(cpu)]) / scale : 0;
  }

 private:
  static constexpr double scale = 1 << 16;
  std::vector<std::int64_t> amounts_;
};

double mean_over(const CpuSet& cpus, const auto& value_on) {
  double sum = 0;
  for (const CpuId cpu : cpus) sum += value_on(cpu);
  return cpus.empty() ? 0 : sum / static_cast<double>(cpus.size());
}

class Solver {
 public:
  Solver(std::span<const Task> tasks, const Distances& distances)
      : tasks_{tasks}, distances_{distances}, places_(tasks.size()), known_distances_(tasks.size()) {
    for (std::size_t index = 0; index < tasks.size(); ++index) {
      if (tasks[index].freedom != Freedom::Displaced) put(index, tasks[index].at);
    }
  }

  // Returns whether the task moved.
  bool take_turn(std::size_t index) {
    const CpuSet before = lift(index);
    put(index, tasks_[index].rate > 0 ? choose_for_busy(index, before) : choose_for_idle(index, before));
    return places_[index] != before;
  }

  [[nodiscard]] std::vector<CpuSet> places() && { return std::move(places_); }

 private:
  void put(std::size_t index, CpuSet cpus) {
    load_.add(cpus, tasks_[index].rate);
    crowd_.add(cpus, 1);
    places_[index] = std::move(cpus);
  }

  CpuSet lift(std::size_t index) {
    load_.add(places_[index], -tasks_[index].rate);
    crowd_.add(places_[index], -1);
    return std::exchange(places_[index], {});
  }

  double distance(std::size_t index, CpuId cpu) {
    const auto [known, is_new] = known_distances_[index].try_emplace(cpu, 0);
    if (is_new) {
      const Task& task = tasks_[index];
      for (const auto& [from, rate] : task.submitted) known->second += rate / task.rate * distances_.between(from, cpu);
    }
    return known->second;
  }

  double cost(std::size_t index, CpuId cpu) {
    return distance(index, cpu) + load_.on(cpu) / rate_per_unit_of_congestion;
  }
  double cost(std::size_t index, const CpuSet& cpus) {
    return mean_over(cpus, [&](CpuId cpu) { return cost(index, cpu); });
  }

  bool is_nearer_node(std::size_t index, const CpuSet& from, CpuId to) {
    const auto is_neighbour = [&](CpuId cpu) { return distances_.share_node(cpu, to); };
    const double before = mean_over(from, [&](CpuId cpu) { return distance(index, cpu); });
    return !std::ranges::all_of(from, is_neighbour) && before - distance(index, to) >= least_clear_gain;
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

    const CpuId best =
        std::ranges::min(task.candidates, {}, [&](CpuId cpu) { return std::pair{cost(index, cpu), crowd_.on(cpu)}; });
    if (here.empty()) return {best};
    const double gain = present - cost(index, best);
    const double local = mean_over(here, [&](CpuId cpu) { return rate_from_node_of(index, cpu); });
    const bool joins_majority = rate_from_node_of(index, best) > clear_majority * local;
    if (gain < least_clear_gain || (gain < least_relative_gain * present && !joins_majority)) return here;
    if (task.freedom == Freedom::AcrossNodes && here == task.at && !is_nearer_node(index, here, best)) return here;
    return {best};
  }

  CpuSet choose_for_idle(std::size_t index, const CpuSet& here) {
    const Task& task = tasks_[index];
    if (task.freedom == Freedom::AcrossNodes) return here;
    const auto crowd = [&](const CpuSet& cpus) { return mean_over(cpus, [&](CpuId cpu) { return crowd_.on(cpu); }); };
    if (task.freedom != Freedom::Displaced && here != task.at && crowd(task.at) <= crowd(here)) return task.at;

    // Nodes take turns, or drives whose node is unknown would fill node 0 first.
    std::map<std::size_t, WeightedMean> crowd_by_node;
    for (const CpuId cpu : task.candidates) crowd_by_node[distances_.node_index(cpu)].add(crowd_.on(cpu), 1);
    const CpuId best = std::ranges::min(task.candidates, {}, [&](CpuId cpu) {
      return std::tuple{crowd_.on(cpu), load_.on(cpu), !task.at.contains(cpu),
                        crowd_by_node.at(distances_.node_index(cpu)).value()};
    });
    return here.empty() || crowd(here) - crowd_.on(best) >= 1 ? CpuSet{best} : here;
  }

  std::span<const Task> tasks_;
  const Distances& distances_;
  std::vector<CpuSet> places_;
  std::vector<std::map<CpuId, double>> known_distances_;
  Tally load_, crowd_;
};

}  // namespace

std::vector<CpuSet> place(std::span<const Task> tasks, const Distances& distances) {
  std::vector<std::size_t> busy;
  std::vector<std::size_t> idle;
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    if (tasks[index].freedom != Freedom::Fixed) (tasks[index].rate > 0 ? busy : idle).push_back(index);
  }
  // The heaviest choose first, and of the idle those with the least choice.
  std::ranges::stable_sort(busy, std::greater{}, [&](std::size_t index) { return tasks[index].rate; });
  std::ranges::stable_sort(idle, {}, [&](std::size_t index) { return tasks[index].candidates.size(); });

  Solver solver{tasks, distances};
  const auto settle = [&](const std::vector<std::size_t>& players) {
    for (bool moved = true; moved;) {
      moved = false;
      for (const std::size_t index : players) moved = solver.take_turn(index) || moved;
    }
  };
  settle(busy);
  settle(idle);
  return std::move(solver).places();
}

}  // namespace nvmebalance
