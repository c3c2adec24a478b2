#pragma once

#include <memory>
#include <optional>
#include <string>

#include "fs/directory_root.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// The machine that a command works on.
struct Source {
  std::unique_ptr<Root> root;
  const DirectoryRoot* directory = nullptr;  // the same root, unless it is an archive
  std::optional<Activity> recorded;          // what was observed when it was captured
};

// What --root names: a directory or a tar archive. Without the option, the live host.
[[nodiscard]] Result<Source> open_source(const std::optional<std::string>& root_option);
// What --host names: the live host, with its files below that directory.
[[nodiscard]] Result<Source> open_host_source(const std::string& directory);

}  // namespace nvmebalance
