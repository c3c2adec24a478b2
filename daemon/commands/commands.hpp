#pragma once

#include "options.hpp"

namespace nvmebalance {

[[nodiscard]] ExitStatus plan_command(const Options& options);
[[nodiscard]] ExitStatus apply_command(const Options& options);
[[nodiscard]] ExitStatus daemon_command(const Options& options);
[[nodiscard]] ExitStatus restore_command(const Options& options);
[[nodiscard]] ExitStatus remedy_command(const Options& options);
[[nodiscard]] ExitStatus status_command(const Options& options);
[[nodiscard]] ExitStatus trial_command(const Options& options);
[[nodiscard]] ExitStatus check_config_command(const Options& options);
[[nodiscard]] ExitStatus locate_command(const Options& options);
[[nodiscard]] ExitStatus run_command(const Options& options);
[[nodiscard]] ExitStatus probe_command(const Options& options);
[[nodiscard]] ExitStatus capture_command(const Options& options);

}  // namespace nvmebalance
