#pragma once

#include "plan/plan.hpp"

namespace nvmebalance {

// What a daemon's passes add to its History.

// For each new sample of the activity, with the plan that was made from it.
void learn_from_sample(History& history, const Snapshot& snapshot, const Activity& activity, const Plan& plan,
                       Time now);
// `snapshot` is from before the write.
void learn_from_write(History& history, const Snapshot& snapshot, const Change& change, Time now);

// Whether a change is being debounced or the guard is judging a move. Both need one full sample after another.
[[nodiscard]] bool needs_samples(const History& history, const Plan& plan, Time now);

}  // namespace nvmebalance
