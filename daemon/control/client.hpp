#pragma once

#include <chrono>
#include <string>

#include "fs/directory_root.hpp"

namespace nvmebalance {

constexpr std::chrono::seconds patience_with_daemon{10};

// If no daemon runs on that root, these calls fail with a message that points to `nvmebalance plan`.
[[nodiscard]] Result<std::string> ask_for_status(const DirectoryRoot& root, bool with_queues,
                                                 std::chrono::seconds patience = patience_with_daemon);
[[nodiscard]] Result<void> ping_daemon(const DirectoryRoot& root);

}  // namespace nvmebalance
