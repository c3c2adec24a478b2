#pragma once

#include "plan/plan.hpp"

namespace nvmebalance {

// What our kernel module would gain over `plan`, which was made from the same input. None if it is loaded, or would
// gain nothing. This plans a second time, so the daemon does not ask.
[[nodiscard]] std::optional<Advice> module_gain(const Snapshot& snapshot, const Activity& activity,
                                                const Policy& policy, const History& history, const Plan& plan);

}  // namespace nvmebalance
