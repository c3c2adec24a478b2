#pragma once

#include "plan/desired_state.hpp"

namespace nvmebalance {

// Whether any decision could hang on who submits. On most hosts none does: each queue serves one node, and its
// vector is the kernel's. Nothing need watch those.
[[nodiscard]] bool depends_on_load(const PlanContext& context, const DesiredState& desired);

}  // namespace nvmebalance
