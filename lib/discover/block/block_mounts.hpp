#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

// One line of a table of mounts. Its fields point into the table, and still have the kernel's escapes.
struct MountLine {
  std::string_view id, parent, device, subtree, point, type, source, options;

  [[nodiscard]] bool has_device_number() const { return !device.starts_with("0:"); }
  // btrfs has no device number, and /proc/mounts gives none.
  [[nodiscard]] bool is_of_block_device() const { return has_device_number() || source.starts_with("/dev/"); }
};

// The kernel writes a space as \040.
[[nodiscard]] std::string unescape_mount_field(std::string_view field);

// The mounts of a table that no other mount hides, in its order. The time taken is linear in the table's size.
[[nodiscard]] std::vector<MountLine> visible_mounts(std::string_view text);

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
