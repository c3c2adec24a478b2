#pragma once

#include "plan/situation.hpp"
#include "plan/wishes.hpp"

namespace nvmebalance {

// What the wishes come to for one controller, all but its verdict.
[[nodiscard]] ControllerPlan summarise(const Situation& situation, const Wishes& wishes, const Subject& subject);

}  // namespace nvmebalance
