#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

struct Mount {
  std::string id, parent;      // empty in /proc/mounts
  std::string device = "0:0";  // major 0 is no block device
  std::string subtree;         // the directory of the file system that shows at `point`
  std::string point, type, source;
  std::vector<std::string> layers;  // an overlay's directories, the topmost first
};

// Takes the older form of /proc/mounts too, and skips lines that are neither.
[[nodiscard]] std::vector<Mount> parse_mountinfo(std::string_view text);

// The mount that is visible at `path`, ignoring those in `without`, or null. The path must be absolute, without links.
[[nodiscard]] const Mount* mount_holding(const std::vector<Mount>& mounts, std::string_view path,
                                         const std::set<const Mount*>& without = {});

}  // namespace nvmebalance
