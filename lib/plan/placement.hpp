#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "plan/domains.hpp"
#include "plan/task.hpp"
#include "topology/distance.hpp"

namespace nvmebalance {

// Sharing a CPU with this many other requests a second costs as much as one unit of distance. Work thus spills to
// the next core at about 160,000, and to another node only at rates that no CPU can serve.
constexpr double rate_per_unit_of_congestion = 40'000;

// A move must gain more than a hop inside an L3 cache, unless it reaches the domain of most submitters.
constexpr double least_clear_gain = Distances::same_l3 + 1;

// Tasks on CPUs, and what a request costs there. A task is named by its index, and starts on no CPU.
class Placement {
 public:
  Placement(std::span<const Task> tasks, const Distances& distances);

  // A task on several CPUs counts on each of them in equal parts.
  void put(std::size_t task, CpuSet cpus);
  // Takes a task off its CPUs, and returns them.
  CpuSet lift(std::size_t task);
  void move(std::size_t task, CpuId to) {
    lift(task);
    put(task, {to});
  }
  [[nodiscard]] const CpuSet& place_of(std::size_t task) const { return places_[task]; }

  // What a request of a lifted task would cost on `cpu`: the distance from its submitter, plus the congestion there.
  [[nodiscard]] double cost(std::size_t task, CpuId cpu) {
    return distance(task, cpu) + load_on(cpu) / rate_per_unit_of_congestion;
  }
  // The mean distance from the task's submitters.
  [[nodiscard]] double distance(std::size_t task, CpuId cpu);
  // Whether `to` lies in a domain that clearly submits more of the task's requests than the domain of `from`, at any
  // level down to `narrowest`. Without `to`, whether any CPU does.
  [[nodiscard]] bool reaches_submitters(std::size_t task, const CpuSet& from, std::optional<CpuId> to, Level narrowest);
  // Whether the task is clearly nearer to its submitters on `to` than on `from`, by distance or by domain.
  [[nodiscard]] bool is_clearly_nearer(std::size_t task, CpuId from, CpuId to) {
    const double gain = distance(task, from) - distance(task, to);
    return gain >= least_clear_gain || (gain > 0 && reaches_submitters(task, {from}, to, Level::Cluster));
  }

  // Requests a second.
  [[nodiscard]] double load_on(CpuId cpu) const;
  // The share of the CPU that its tasks take, and the part of that for requests that other CPUs submit.
  [[nodiscard]] double work_on(CpuId cpu) const;
  [[nodiscard]] double work_for_others_on(CpuId cpu) const;
  // The tasks with work that run on this CPU alone.
  [[nodiscard]] const std::set<std::size_t>& busy_tasks_on(CpuId cpu) const { return use_of(cpu).busy_tasks; }
  // The number of tasks, busy or idle.
  [[nodiscard]] double crowding_on(CpuId cpu) const;
  // The mean of that over the candidate CPUs on the node of `candidate`.
  [[nodiscard]] double node_crowding(CpuId candidate) const;

 private:
  // Sums are kept in fixed point, so that lifting a task and putting it back leaves no rounding error to break a tie.
  using Fixed = std::int64_t;
  struct CpuUse {
    Fixed load = 0, work = 0, work_for_others = 0, crowding = 0;
    std::set<std::size_t> busy_tasks;
    bool is_candidate = false;  // of any task
  };
  struct NodeUse {
    Fixed crowding = 0;
    int candidates = 0;
  };

  void count(std::size_t task, int sign);
  CpuUse& add_use(CpuId cpu);
  [[nodiscard]] const CpuUse& use_of(CpuId cpu) const {
    return number(cpu) < cpus_.size() ? cpus_[number(cpu)] : unused_;
  }

  std::span<const Task> tasks_;
  const Distances& distances_;
  std::vector<CpuSet> places_;
  std::vector<std::map<CpuId, double>> known_distances_;
  std::map<std::pair<std::size_t, Level>, DomainShares> known_shares_;
  CpuUse unused_;
  std::vector<CpuUse> cpus_;              // by CPU number
  std::map<std::size_t, NodeUse> nodes_;  // by Distances::node_index
};

}  // namespace nvmebalance
