#pragma once

#include <string>

#include "engine/restore.hpp"
#include "fs/directory_root.hpp"

namespace nvmebalance {

// Restores, and withdraws the promise below if nothing is left.
[[nodiscard]] Restoration restore_all(const DirectoryRoot& root, Engine& engine);
// Gives each of its changes this cause, and the controllers that it bears on.
void explain_restoration(Restoration& done, const Snapshot& snapshot, std::string_view cause);

[[nodiscard]] std::string describe_yield(const SettingId& setting);

// A daemon that will restore on exit says so in a file, for whoever cleans up if it crashes. The policy cannot tell:
// it may have been edited or broken since.
[[nodiscard]] Result<void> promise_restore(const DirectoryRoot& root, bool promised);
[[nodiscard]] bool is_restore_promised(const Root& root);

}  // namespace nvmebalance
