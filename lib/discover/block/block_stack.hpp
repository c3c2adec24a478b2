#pragma once

#include <map>
#include <string>
#include <vector>

#include "fs/root.hpp"

namespace nvmebalance {

// Where the data of a path ends up.
struct BlockStack {
  // The whole disks at the bottom, each with its directory in sysfs. For /dev/nvme0, that controller.
  std::map<std::string, std::string> disks;
  std::vector<std::string> dead_ends;  // a phrase for each branch that leads to no disk: "/tmp is on tmpfs"
};

// Follows a file, mount point or block device down. Under a root that is not live the path need not exist: devices
// are known by their names, and files by the root's table of mounts.
[[nodiscard]] Result<BlockStack> read_block_stack(const Root& root, const std::string& path);

}  // namespace nvmebalance
