#pragma once

#include <optional>
#include <string>

#include "remedy/steps.hpp"

// What a remedy and its undoing share when they choose to reset controllers.
namespace nvmebalance::remedy {

// Whether wq_unbound is set just now.
[[nodiscard]] bool is_parameter_set(const Root& root);

// The step that resets a live controller, or a sentence on why there is none. `parameter` is as in ResetController.
[[nodiscard]] tl::expected<ResetController, std::string> reset_step(const Root& root, const Snapshot& snapshot,
                                                                    const RemedyRecord& record,
                                                                    const Controller& controller,
                                                                    bool allow_single_path,
                                                                    std::optional<bool> parameter);

// Drops each open reset whose subsystem has as many live paths again as it had before.
[[nodiscard]] RemedyRecord without_ended_resets(RemedyRecord record, const Snapshot& snapshot);

// The note for a controller that is not live, and so is not reset.
[[nodiscard]] std::string waits_for_reconnect(const Controller& controller);

}  // namespace nvmebalance::remedy
