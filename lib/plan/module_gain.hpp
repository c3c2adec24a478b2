#pragma once

#include "plan/plan.hpp"

namespace nvmebalance {

// What our kernel module would gain over `plan`, which was made from the same input. None if it is loaded, or would
// gain nothing. This plans a second time, so the daemon asks only for `status`.
[[nodiscard]] std::optional<Advice> module_gain(const Snapshot& snapshot, const Activity& activity,
                                                const Policy& policy, const History& history, const Plan& plan);

// The plan with that advice added, as a person is shown it.
[[nodiscard]] Plan with_module_advice(Plan plan, const Snapshot& snapshot, const Activity& activity,
                                      const Policy& policy, const History& history);

}  // namespace nvmebalance
