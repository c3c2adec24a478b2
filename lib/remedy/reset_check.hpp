#pragma once

#include <string>

#include "fs/root.hpp"
#include "plan/advice/reset_risk.hpp"

namespace nvmebalance::remedy {

// As reset_risk, with the obstacles that a snapshot does not hold.
[[nodiscard]] ResetRisk check_reset(const Root& root, const Snapshot& snapshot, const Controller& controller);

[[nodiscard]] unsigned live_paths(const Snapshot& snapshot, const std::string& subsystem);

// Reads again, in a few microseconds, whether the other paths of the controller's subsystem are live and usable.
void refresh_other_paths(const Root& root, const Controller& controller, Snapshot& snapshot);

}  // namespace nvmebalance::remedy
