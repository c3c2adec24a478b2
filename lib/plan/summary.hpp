#pragma once

#include "plan/context.hpp"
#include "plan/desired_state.hpp"

namespace nvmebalance {

// What the wishes come to for one controller, all but its verdict.
[[nodiscard]] ControllerPlan summarise(const PlanContext& context, const DesiredState& desired,
                                       const ControllerView& view);

}  // namespace nvmebalance
