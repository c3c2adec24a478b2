#include "plan/leveller.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

namespace nvmebalance {
namespace {

// The shares of the busiest CPU's work that one step, and all steps together, must take off it.
constexpr double least_step_gain = 0.005;
constexpr double least_total_gain = 0.05;
// A step looks at this many tasks of a CPU, and this many CPUs for a task, so that its cost is bounded.
constexpr std::size_t search_width = 16;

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
    CpuId to;
  };
  struct Step {
    double peak;  // the most work that it leaves on a CPU that it touches
    std::vector<Move> moves;
  };

  [[nodiscard]] CpuId busiest() const {
    return std::ranges::max(cpus_, {}, [&](CpuId cpu) { return placement_.work_on(cpu); });
  }

  bool take_step(CpuId top) {
    is_saturated_ = headroom_.demand_on(top) >= saturated_share;
    const double peak = placement_.work_on(top);
    best_ = {(1 - least_step_gain) * peak, {}};
    std::map<std::size_t, std::vector<CpuId>> targets;
    for (const std::size_t task : lightest_on(top)) targets[task] = emptiest_for(task);

    for (const auto& [task, cpus] : targets) {
      const double work = tasks_[task].work;
      for (const CpuId to : cpus) {
        if (may_go(task, to, work)) consider(std::max(peak - work, placement_.work_on(to) + work), {{task, to}});
      }
    }
    if (best_.moves.empty()) {
      for (const auto& [task, cpus] : targets) {
        for (const CpuId to : cpus) consider_exchanges({task, to}, top, cpus);
      }
    }
    for (const auto& [task, to] : best_.moves) {
      origins_.try_emplace(task, placement_.place_of(task).front());
      placement_.move(task, to);
    }
    return !best_.moves.empty();
  }

  // The first move with each task that could make way for it, by going to `top` or to a third CPU.
  void consider_exchanges(Move first, CpuId top, const std::vector<CpuId>& emptiest) {
    const Task& task = tasks_[first.task];
    const double left_on_top = placement_.work_on(top) - task.work;
    for (const std::size_t other : lightest_on(first.to)) {
      const double work = tasks_[other].work;
      const double on_target = placement_.work_on(first.to) + task.work - work;
      if (on_target >= best_.peak || !may_go(first.task, first.to, task.work - work)) continue;
      if (tasks_[other].candidates.contains(top) && may_go(other, top, work - task.work)) {
        consider(std::max(on_target, left_on_top + work), {first, {other, top}});
      }
      for (const CpuId third : tasks_[other].candidates == task.candidates ? emptiest : emptiest_for(other)) {
        if (third == top || third == first.to || !may_go(other, third, work)) continue;
        consider(std::max({on_target, left_on_top, placement_.work_on(third) + work}), {first, {other, third}});
        break;
      }
    }
  }

  void consider(double peak, std::initializer_list<Move> moves) {
    if (peak < best_.peak) best_ = {peak, moves};
  }

  // Only a saturated CPU is worth filling another, or giving up nearness. `added` is the work that `to` gains.
  bool may_go(std::size_t task, CpuId to, double added) {
    if (headroom_.belongs_to_others(task, to)) return false;
    return is_saturated_ || ((added <= 0 || headroom_.demand_on(to) + added < saturated_share) &&
                             !placement_.is_clearly_nearer(task, to, placement_.place_of(task).front()));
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

  [[nodiscard]] std::vector<CpuId> emptiest_for(std::size_t task) const {
    const CpuSet others = tasks_[task].candidates - placement_.place_of(task);
    return least(std::vector<CpuId>{others.begin(), others.end()}, [&](CpuId cpu) { return placement_.work_on(cpu); });
  }

  std::span<const Task> tasks_;
  Placement& placement_;
  const Headroom& headroom_;
  std::vector<CpuId> cpus_;               // all that have work or could get some
  std::map<std::size_t, CpuId> origins_;  // of the tasks that have moved
  Step best_{};                           // of the step that is being sought
  bool is_saturated_ = false;             // whether that step's CPU is
};

}  // namespace

std::set<std::size_t> level_peak(std::span<const Task> tasks, Placement& placement, const Headroom& headroom,
                                 bool was_spread) {
  return Leveller{tasks, placement, headroom}.run(was_spread);
}

}  // namespace nvmebalance
