#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "model/activity.hpp"
#include "topology/distance.hpp"

namespace nvmebalance {

// Sharing a CPU with this many other requests a second costs as much as one unit of distance. Work thus spills to
// the next core at about 160,000, and to another node only at rates that no CPU can serve.
constexpr double rate_per_unit_of_congestion = 40'000;

// A piece of finishing work that runs on one CPU: a vector, an IRQ thread or a worker.
struct Task {
  enum class Freedom {
    Fixed,        // does not move, but congests its CPU for the others
    AcrossNodes,  // moves only for a clear gain that brings it to a nearer node
    Free,         // moves for any clear gain
    Displaced,    // cannot stay where it is
  };

  Freedom freedom = Freedom::Fixed;
  CpuSet at;           // several CPUs if we cannot tell which of them it uses
  CpuSet candidates;   // not empty, unless it is Fixed
  double rate = 0;     // 0 if it is idle
  CpuRates submitted;  // who makes up that rate, if known
};

// Tasks on CPUs, and what a request costs there. A task is named by its index, and starts on no CPU.
class Placement {
 public:
  Placement(std::span<const Task> tasks, const Distances& distances);

  // A task on several CPUs counts on each of them in equal parts.
  void put(std::size_t task, CpuSet cpus);
  // Takes a task off its CPUs, and returns them.
  CpuSet lift(std::size_t task);
  [[nodiscard]] std::vector<CpuSet> places() && { return std::move(places_); }

  // What a request of a lifted task would cost on `cpu`: the distance from its submitter, plus the congestion there.
  [[nodiscard]] double cost(std::size_t task, CpuId cpu) {
    return distance(task, cpu) + load_on(cpu) / rate_per_unit_of_congestion;
  }
  // The mean distance from the task's submitters.
  [[nodiscard]] double distance(std::size_t task, CpuId cpu);
  // Requests a second.
  [[nodiscard]] double load_on(CpuId cpu) const;
  // The number of tasks, busy or idle.
  [[nodiscard]] double crowding_on(CpuId cpu) const;
  // The mean of that over the candidate CPUs on the node of `candidate`.
  [[nodiscard]] double node_crowding(CpuId candidate) const;

 private:
  // Sums are kept in fixed point, so that lifting a task and putting it back leaves no rounding error to break a tie.
  using Fixed = std::int64_t;
  struct CpuUse {
    Fixed load = 0, crowding = 0;
    bool is_candidate = false;  // of any task
  };
  struct NodeUse {
    Fixed crowding = 0;
    int candidates = 0;
  };

  void count(std::size_t task, int sign);
  CpuUse& use_of(CpuId cpu);

  std::span<const Task> tasks_;
  const Distances& distances_;
  std::vector<CpuSet> places_;
  std::vector<std::map<CpuId, double>> known_distances_;
  std::vector<CpuUse> cpus_;              // by CPU number
  std::map<std::size_t, NodeUse> nodes_;  // by Distances::node_index
};

}  // namespace nvmebalance
