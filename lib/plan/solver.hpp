#pragma once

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
    Fixed,        // only weighs on the others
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

// Where each task should run: its `at`, or one of its candidates.
//
// A request costs the distance from its submitter plus the congestion on the CPU that finishes it. Busy tasks take
// turns to move until none gains clearly; each turn lowers the sum of all costs, so this ends. Idle tasks cost
// nothing, and then even out the number of tasks on each CPU.
[[nodiscard]] std::vector<CpuSet> place(std::span<const Task> tasks, const Distances& distances);

}  // namespace nvmebalance
