#include "plan/leveller.hpp"

#include <algorithm>
#include <map>
#include <vector>

namespace nvmebalance {
namespace {

// The shares of the busiest CPU's work that one step, and all steps together, must take off it.
constexpr double least_step_gain = 0.005;
constexpr double least_total_gain = 0.05;
// These bound the cost of a step. The first is how many tasks of a CPU it looks at, and how many CPUs for a task.
constexpr std::size_t search_width = 16;
constexpr std::size_t most_moves_in_a_step = 6;
constexpr int most_tries_in_a_step = 4000;

class Leveller {
 public:
  Leveller(std::span<const Task> tasks, Placement& placement, const Headroom& headroom)
      : tasks_{tasks}, placement_{placement}, headroom_{headroom} {
    CpuSet cpus;
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      if (tasks[task].work > 0) cpus |= tasks[task].candidates | placement.place_of(task);
    }
    cpus_.assign(cpus.begin(), cpus.end());
  }

  std::set<std::size_t> run(bool was_spread) && {
    if (!was_spread && !headroom_.has_pile_up(busiest())) return {};
    const double before = placement_.work_on(busiest());
    for (std::size_t steps = 0; steps < 4 * tasks_.size() && take_step(busiest());) ++steps;

    const bool gains = placement_.work_on(busiest()) <= (1 - least_total_gain) * before;
    std::set<std::size_t> moved;
    for (const auto& [task, origin] : origins_) {
      if (!gains) placement_.move(task, origin);
      if (!placement_.place_of(task).contains(origin)) moved.insert(task);
    }
    return moved;
  }

 private:
  struct Move {
    std::size_t task;
    CpuId from, to;
  };
  // The search for one step: moves that leave `top`, and every CPU that they add work to, below `limit`.
  struct Search {
    CpuId top{};
    double limit = 0;
    bool is_saturated = false;  // whether `top` is
    int tries = 0;
    std::vector<Move> moves;
    std::map<CpuId, std::vector<std::size_t>> tasks_on;  // these two save working out the same list again
    std::map<std::size_t, std::vector<CpuId>> targets_of;
  };

  [[nodiscard]] CpuId busiest() const {
    return std::ranges::max(cpus_, {}, [&](CpuId cpu) { return placement_.work_on(cpu); });
  }

  // Takes the step with the fewest moves, if there is any.
  bool take_step(CpuId top) {
    Search search{.top = top,
                  .limit = (1 - least_step_gain) * placement_.work_on(top),
                  .is_saturated = headroom_.demand_on(top) >= saturated_share};
    for (std::size_t length = 1; length <= most_moves_in_a_step; ++length) {
      if (!complete(search, length)) continue;
      for (const Move& move : search.moves) {
        origins_.try_emplace(move.task, move.from);
        placement_.move(move.task, move.to);
      }
      return true;
    }
    return false;
  }

  [[nodiscard]] double added_to(CpuId cpu, const Search& search) const {
    double added = 0;
    for (const Move& move : search.moves) {
      if (move.to == cpu) added += tasks_[move.task].work;
      if (move.from == cpu) added -= tasks_[move.task].work;
    }
    return added;
  }

  // Only for a saturated CPU's sake may another be filled.
  [[nodiscard]] bool is_too_full(CpuId cpu, const Search& search) const {
    const double added = added_to(cpu, search);
    return placement_.work_on(cpu) + added >= search.limit ||
           (!search.is_saturated && added > 0 && headroom_.demand_on(cpu) + added >= saturated_share);
  }

  // Adds moves, up to `length` in all, until no CPU is too full. If that fails, the moves are left as they were.
  bool complete(Search& search, std::size_t length) {
    const auto filled =
        std::ranges::find_if(search.moves, [&](const Move& move) { return is_too_full(move.to, search); });
    if (filled == search.moves.end() && !is_too_full(search.top, search)) return true;
    if (search.moves.size() == length) return false;

    const CpuId from = filled == search.moves.end() ? search.top : filled->to;
    if (!search.tasks_on.contains(from)) search.tasks_on[from] = lightest_on(from);
    for (const std::size_t task : search.tasks_on[from]) {
      if (std::ranges::count(search.moves, task, &Move::task) > 0) continue;
      if (!search.targets_of.contains(task)) search.targets_of[task] = targets_for(task, search);
      if (complete_with(search, length, task, from)) return true;
    }
    return false;
  }

  bool complete_with(Search& search, std::size_t length, std::size_t task, CpuId from) {
    const bool is_last = search.moves.size() + 1 == length;
    if (is_last && placement_.work_on(from) + added_to(from, search) - tasks_[task].work >= search.limit) return false;
    for (const CpuId to : search.targets_of[task]) {
      if (is_last && placement_.work_on(to) + added_to(to, search) + tasks_[task].work >= search.limit) continue;
      if (++search.tries > most_tries_in_a_step) return false;
      search.moves.push_back({task, from, to});
      if (complete(search, length)) return true;
      search.moves.pop_back();
    }
    return false;
  }

  template <typename T>
  static std::vector<T> least(std::vector<T> all, const auto& weight) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(all.size(), search_width));
    std::ranges::partial_sort(all, all.begin() + count, {}, [&](T one) { return std::pair{weight(one), one}; });
    all.erase(all.begin() + count, all.end());
    return all;
  }

  [[nodiscard]] std::vector<std::size_t> lightest_on(CpuId cpu) const {
    std::vector<std::size_t> movable;
    std::ranges::copy_if(placement_.busy_tasks_on(cpu), std::back_inserter(movable),
                         [&](std::size_t task) { return tasks_[task].freedom != Task::Freedom::Fixed; });
    return least(std::move(movable), [&](std::size_t task) { return tasks_[task].work; });
  }

  // The emptiest candidates, and the CPU that the step makes room on. Only saturation is worth giving up nearness.
  std::vector<CpuId> targets_for(std::size_t task, const Search& search) {
    const CpuId from = placement_.place_of(task).front();
    const CpuSet others = tasks_[task].candidates - CpuSet{from, search.top};
    std::vector<CpuId> targets;
    std::ranges::copy_if(others, std::back_inserter(targets),
                         [&](CpuId to) { return !headroom_.belongs_to_others(task, to); });
    targets = least(std::move(targets), [&](CpuId cpu) { return placement_.work_on(cpu); });
    if (from != search.top && tasks_[task].candidates.contains(search.top) &&
        !headroom_.belongs_to_others(task, search.top)) {
      targets.push_back(search.top);
    }
    if (!search.is_saturated)
      std::erase_if(targets, [&](CpuId to) { return placement_.is_clearly_nearer(task, to, from); });
    return targets;
  }

  std::span<const Task> tasks_;
  Placement& placement_;
  const Headroom& headroom_;
  std::vector<CpuId> cpus_;               // all that have work or could get some
  std::map<std::size_t, CpuId> origins_;  // of the tasks that have moved
};

}  // namespace

std::set<std::size_t> level_peak(std::span<const Task> tasks, Placement& placement, const Headroom& headroom,
                                 bool was_spread) {
  return Leveller{tasks, placement, headroom}.run(was_spread);
}

}  // namespace nvmebalance
