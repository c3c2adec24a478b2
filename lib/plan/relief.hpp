#pragma once

#include <set>
#include <span>

#include "plan/headroom.hpp"

namespace nvmebalance {

// Moves busy tasks off saturated CPUs, and returns those that it moved.
//
// Each task of such a CPU first goes to the emptiest of the nearest CPUs that have room, or else to any that evens out
// the work. If that was for a pile-up, tasks are then exchanged for as long as that lowers the busiest CPU's work.
[[nodiscard]] std::set<std::size_t> relieve(std::span<const Task> tasks, Placement& placement,
                                            const Headroom& headroom);

}  // namespace nvmebalance
