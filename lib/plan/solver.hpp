#pragma once

#include <span>
#include <vector>

#include "plan/placement.hpp"

namespace nvmebalance {

// Where each task should run: its `at`, or one of its candidates.
//
// Busy tasks take turns to move to their cheapest CPU, until none gains clearly. This ends, because each move lowers
// one total: all distances, plus the congestion between each pair of tasks. Idle tasks cost nothing, and then even out
// the number of tasks on each CPU.
[[nodiscard]] std::vector<CpuSet> place(std::span<const Task> tasks, const Distances& distances);

}  // namespace nvmebalance
