#include "plan/relief.hpp"

#include <algorithm>
#include <optional>
#include <tuple>

#include "plan/leveller.hpp"

namespace nvmebalance {
namespace {

class Relief {
 public:
  Relief(std::span<const Task> tasks, Placement& placement, const Headroom& headroom)
      : tasks_{tasks}, placement_{placement}, headroom_{headroom} {
    for (std::size_t task = 0; task < tasks.size(); ++task) {
      const CpuSet& place = placement.place_of(task);
      if (tasks[task].freedom == Task::Freedom::Fixed || tasks[task].work <= 0 || place.size() != 1) continue;
      movable_.push_back(task);
      if (headroom.has_pile_up(place.front())) piled_.insert(place.front());
    }
    // The heaviest go first, and a CPU keeps the work for its own requests longest.
    std::ranges::stable_sort(movable_, {}, [&](std::size_t task) {
      return std::pair{headroom.is_own(task, placement.place_of(task).front()), -tasks[task].work};
    });
  }

  std::set<std::size_t> run() && {
    // A move can open the way for another. A few rounds find those, and the bound makes the end certain.
    constexpr int most_rounds = 8;
    bool has_moved = true;
    for (int round = 0; round < most_rounds && has_moved; ++round) {
      has_moved = false;
      for (const std::size_t task : movable_) has_moved = take_turn(task) || has_moved;
    }
    if (!piled_.empty()) moved_.merge(level_peak(tasks_, placement_, headroom_, !moved_.empty()));
    return std::move(moved_);
  }

 private:
  bool take_turn(std::size_t task) {
    const std::optional<CpuId> to = target_of(task, placement_.place_of(task).front());
    if (!to) return false;
    placement_.move(task, *to);
    moved_.insert(task);
    return true;
  }

  // If the last move off a saturated CPU only saturated the next, the task itself is the load.
  [[nodiscard]] bool is_crowded_out(std::size_t task, CpuId cpu) const {
    const Eviction* eviction = tasks_[task].eviction;
    return headroom_.is_occupied(cpu) && headroom_.is_starved(task, cpu) && (!eviction || eviction->has_helped);
  }

  std::optional<CpuId> target_of(std::size_t task, CpuId from) {
    const bool is_piled = headroom_.has_pile_up(from);
    const bool must_yield = is_crowded_out(task, from);
    // A pile is spread all the way, since a saturated CPU hides how much more its tasks would do.
    const bool spreads = is_piled || piled_.contains(from);
    if (!spreads && !must_yield) return std::nullopt;

    std::vector<CpuId> roomy;
    std::vector<CpuId> full;
    for (const CpuId to : tasks_[task].candidates) {
      if (to == from) continue;
      if (must_yield && (headroom_.fits(task, to) || headroom_.may_join_submitter(task, to))) {
        roomy.push_back(to);
      } else if (spreads && headroom_.evens_out(task, from, to)) {
        if (!headroom_.has_room(task, to)) {
          full.push_back(to);
        } else if (is_piled || !placement_.is_clearly_nearer(task, to, from)) {
          roomy.push_back(to);
        }
      }
    }
    if (roomy.empty()) return is_piled && !full.empty() ? std::optional{emptiest(task, full)} : std::nullopt;
    const CpuId nearest = std::ranges::min(roomy, {}, [&](CpuId cpu) { return placement_.distance(task, cpu); });
    std::erase_if(roomy, [&](CpuId cpu) { return placement_.is_clearly_nearer(task, cpu, nearest); });
    return emptiest(task, roomy);
  }

  CpuId emptiest(std::size_t task, const std::vector<CpuId>& cpus) {
    return std::ranges::min(cpus, {}, [&](CpuId cpu) {
      return std::tuple{placement_.work_on(cpu), !headroom_.has_room(task, cpu), placement_.distance(task, cpu),
                        placement_.crowding_on(cpu)};
    });
  }

  std::span<const Task> tasks_;
  Placement& placement_;
  const Headroom& headroom_;
  std::vector<std::size_t> movable_;
  CpuSet piled_;  // the CPUs that had a pile-up at the start
  std::set<std::size_t> moved_;
};

}  // namespace

std::set<std::size_t> relieve(std::span<const Task> tasks, Placement& placement, const Headroom& headroom) {
  return Relief{tasks, placement, headroom}.run();
}

}  // namespace nvmebalance
