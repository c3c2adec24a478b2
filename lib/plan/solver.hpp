#pragma once

#include <span>
#include <vector>

#include "plan/placement.hpp"

namespace nvmebalance {

struct Place {
  CpuSet cpus;            // the task's `at`, or one of its candidates
  bool relieves = false;  // it moves for the sake of a saturated CPU
};

// Where each task should run, given how busy `activity` found the CPUs.
//
// Saturated CPUs are relieved first. Then busy tasks take turns to move to their cheapest CPU that has room, until none
// gains clearly. This ends, because each move lowers one total: all distances, plus the congestion between each pair of
// tasks. The exception is a move to a lone submitter, after which the task stays. Idle tasks cost nothing, and then
// even out the number of tasks on each CPU.
[[nodiscard]] std::vector<Place> place(std::span<const Task> tasks, const Distances& distances,
                                       const Activity& activity);

}  // namespace nvmebalance
