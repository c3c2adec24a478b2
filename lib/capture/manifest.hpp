#pragma once

#include <optional>
#include <string_view>

#include "fs/memory_root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// The file that makes a tree a capture: it has the format's version, and the activity if any was observed.
constexpr std::string_view manifest_path = "/nvmebalance-capture.json";
constexpr unsigned capture_version = 1;

void add_manifest(MemoryRoot& tree, const std::optional<Activity>& activity);

// The recorded activity. A tree without a manifest has none.
[[nodiscard]] Result<std::optional<Activity>> read_manifest(const Root& root);

}  // namespace nvmebalance
