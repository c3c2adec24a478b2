#pragma once

#include <map>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace nvmebalance {

// A block device with NVMe below it: a namespace with all its paths, an array, a mapped device, or a btrfs file system
// of several devices. A partition counts as its whole device.
struct Volume {
  std::string name;                      // "nvme0n1", "md0", or a mapped device's own name, "vg-data"
  std::string device;                    // the kernel's name, "dm-3"
  std::vector<std::string> mounts;       // the shortest first
  std::vector<std::string> controllers;  // by name, in the order of Snapshot::controllers
  bool is_member = false;                // it is not mounted, and only serves as a part of another volume

  // Its names below /dev that follow from sysfs alone: "/dev/dm-3", "/dev/mapper/vg-data" and "/dev/vg/data".
  [[nodiscard]] std::vector<std::string> device_files() const;
  bool operator==(const Volume&) const = default;
};

struct Volumes {
  std::vector<Volume> all;
  // Positions in `all`. Every mount point of the host is here, since one without NVMe hides the volume that it is on.
  std::unordered_map<std::string, std::optional<std::size_t>> by_mount;
  std::map<std::string, std::vector<std::size_t>> by_controller;  // ascending

  // Those that an operator would name.
  [[nodiscard]] auto listed() const {
    return all | std::views::filter([](const Volume& volume) { return !volume.is_member; });
  }
  [[nodiscard]] std::span<const std::size_t> on_controller(const std::string& name) const;
  // The volume of the innermost mount at or above an absolute path, if that mount has one. Links are not followed.
  [[nodiscard]] std::optional<std::size_t> holding(std::string path) const;
};

// "nvme0n1" for "nvme0n1p2", "/dev/md0" for "/dev/md0p1". Any other name comes back as it is.
[[nodiscard]] std::string_view without_partition(std::string_view name);

}  // namespace nvmebalance
