#pragma once

#include "fs/root.hpp"
#include "plan/advice/reset_risk.hpp"

namespace nvmebalance::remedy {

// As reset_risk, with the obstacles that a snapshot does not hold.
[[nodiscard]] ResetRisk check_reset(const Root& root, const Snapshot& snapshot, const Controller& controller);

}  // namespace nvmebalance::remedy
