#pragma once

#include <set>
#include <span>

#include "plan/headroom.hpp"

namespace nvmebalance {

// Lowers the work of the busiest CPU by small steps: a task moves off it, and others may make way for that one. The
// steps are kept only if together they gain clearly, and the tasks that moved are returned. Nothing happens unless the
// busiest CPU has a pile-up, or one has just been spread. Some task must have work.
[[nodiscard]] std::set<std::size_t> level_peak(std::span<const Task> tasks, Placement& placement,
                                               const Headroom& headroom, bool was_spread);

}  // namespace nvmebalance
