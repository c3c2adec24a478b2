#pragma once

#include "plan/context.hpp"

namespace nvmebalance {

// Decides ControllerView::worker_follows_arrival, which is what all other code asks. The view must have its load.
[[nodiscard]] bool judge_worker_follows_arrival(const PlanContext& context, const ControllerView& view);

}  // namespace nvmebalance
