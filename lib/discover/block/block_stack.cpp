#include "discover/block/block_stack.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>

#include "base/text.hpp"
#include "discover/block/block_mounts.hpp"
#include "discover/block/device_names.hpp"

namespace nvmebalance {
namespace {

// "nvme0n1" for "nvme0n1p2"; empty for any other kind of name.
std::string nvme_disk_of_partition(const std::string& name) {
  const auto mark = name.rfind('p');
  if (!name.starts_with("nvme") || mark == std::string::npos || name.find('p') != mark) return {};
  const bool has_namespace = name.find('n', 1) < mark;
  return has_namespace && parse_number<unsigned>(name.substr(mark + 1)) ? name.substr(0, mark) : "";
}

// A "device" here is its directory in sysfs, without links.
class BlockStackReader {
 public:
  explicit BlockStackReader(const Root& root) : root_{root} {
    // The path is the caller's, so its own mounts come first. read_volumes wants the host's, and starts with process 1.
    for (const char* table : {"/proc/self/mountinfo", "/proc/1/mountinfo", "/proc/mounts"}) {
      if (mounts_.empty()) mounts_ = parse_mountinfo(root.read(table).value_or(""));
    }
  }

  Result<BlockStack> read(const std::string& path) && {
    const bool is_bare_name = !root_.is_live() && !path.starts_with('.') && path.find('/') == std::string::npos;
    const auto followed = follow_path(is_bare_name && device_named(path) ? "/dev/" + path : path);
    if (!followed) return failure(followed);
    // This uses a queue, because the block devices in a capture can be stacked too deeply for recursion.
    while (!pending_.empty()) follow_device(pending_.extract(pending_.begin()).value());
    return std::move(stack_);
  }

 private:
  using Path = std::filesystem::path;
  using Overlays = std::set<const Mount*>;  // those that we came through, which may be mounted over their own layers

  Result<std::string> without_links(const std::string& path) const {
    if (!root_.is_live()) return root_.resolve(path).value_or(("/" / Path{path}).lexically_normal());
    std::error_code error;
    const Path real = std::filesystem::canonical(path, error);
    if (error) return system_failure(path, error.value());
    return real.string();
  }

  // A capture may have an NVMe disk without its partitions.
  Result<std::string> device_named(const std::string& name) const {
    auto device = directory_of(name);
    const std::string disk = nvme_disk_of_partition(name);
    return device || disk.empty() ? device : directory_of(disk);
  }

  Result<std::string> directory_of(const std::string& name) const {
    for (const char* directory : {"/sys/class/block/", "/sys/block/", "/sys/class/nvme/"}) {
      if (auto device = root_.resolve(directory + name); device && !name.empty()) return device;
    }
    // Not every capture has those directories. The number tells a partition or namespace from an attribute.
    const bool ends_in_a_number = !name.empty() && name.back() >= '0' && name.back() <= '9';
    for (const char* parents : {"/sys/block", "/sys/class/nvme", "/sys/class/nvme-subsystem"}) {
      for (const auto& parent : root_.names_in(parents)) {
        const auto device = fmt::format("{}/{}/{}", parents, parent, name);
        if (ends_in_a_number && root_.exists(device)) return root_.resolve(device);
      }
    }
    return failure(name, "no such block device");
  }

  Result<std::string> mapped_device_at(const Path& path) const {
    const auto name = mapped_name_of(path.string());
    for (const auto& disk : root_.names_in("/sys/block")) {
      const auto its_name = root_.read("/sys/block/" + disk + "/dm/name");
      if (its_name && name == trim(*its_name)) return device_named(disk);
    }
    return failure(path.string(), "no such block device");
  }

  // Empty if the path is no device, but a file on one.
  Result<std::string> device_at(const std::string& path) const {
    struct stat node{};
    if (root_.is_live() && ::stat(path.c_str(), &node) == 0) {
      if (!S_ISBLK(node.st_mode) && !S_ISCHR(node.st_mode)) return {};
      auto device = root_.resolve(fmt::format("/sys/dev/{}/{}:{}", S_ISBLK(node.st_mode) ? "block" : "char",
                                              major(node.st_rdev), minor(node.st_rdev)));
      if (device && (S_ISBLK(node.st_mode) || device->find("/nvme") != std::string::npos)) return device;
      return failure(path, "no such block device");
    }
    if (!path.starts_with("/dev/") || path.starts_with("/dev/shm/")) return {};
    const Path real = root_.resolve(path).value_or(path);
    if (auto device = device_named(real.filename()); device && real.parent_path() == "/dev") return device;
    return mapped_device_at(real);
  }

  Result<void> follow_path(const std::string& given, const Overlays& above = {}) {
    const auto path = without_links(given);
    if (!path) return failure(path);
    const auto device = device_at(*path);
    if (!device) return failure(device);
    if (!device->empty()) {
      queue(*device);
      return {};
    }
    const Mount* mount = mount_holding(mounts_, *path, above);
    if (mount == nullptr) return failure(given, "on no mount that /proc/self/mountinfo lists");
    if (mount->layers.empty()) {
      follow_mount(*mount);
    } else {
      follow_overlay(*mount, *path, above);
    }
    return {};
  }

  void follow_mount(const Mount& mount) {
    auto device = root_.resolve("/sys/dev/block/" + mount.device);
    if (!device && mount.source.starts_with("/dev/")) device = device_at(mount.source);
    if (!device || device->empty()) {
      stack_.dead_ends.push_back(fmt::format("{} is on {}, with no block device in sight", mount.point, mount.type));
      return;
    }
    queue(*device);
    if (mount.type != "btrfs") return;
    // The mount names only one of the file system's devices.
    for (const auto& uuid : root_.names_in("/sys/fs/btrfs")) {
      const std::string members = "/sys/fs/btrfs/" + uuid + "/devices/";
      if (root_.exists(members + Path{*device}.filename().string())) queue_all_in(members);
    }
  }

  // A file is in the topmost layer that has it; a directory merges them all.
  void follow_overlay(const Mount& overlay, const std::string& path, Overlays above) {
    constexpr std::size_t deepest_stack = 2;  // the kernel's limit
    if (above.size() == deepest_stack) return;
    above.insert(&overlay);
    const std::string inside = overlay.subtree + '/' + path.substr(overlay.point.size());
    for (const auto& layer : overlay.layers) {
      const auto file = root_.status(layer + inside);
      if (file && !file->is_directory && follow_path(layer + inside, above)) return;
    }
    for (const auto& layer : overlay.layers) {
      if (!layer.starts_with('/') || !follow_path(layer, above)) {
        stack_.dead_ends.push_back(fmt::format("the overlay's layer {} is not visible from here", layer));
      }
    }
  }

  void follow_device(const std::string& device) {
    const Path parent = Path{device}.parent_path();
    const std::string name = Path{device}.filename();
    const bool is_inside_a_disk = root_.resolve("/sys/block/" + parent.filename().string()) == parent.string();
    if (is_inside_a_disk || root_.exists(device + "/partition")) {
      queue(parent);
    } else if (const auto backing = root_.read(device + "/loop/backing_file")) {
      // The directory of a deleted file is on the same mount.
      const Path file{trim(*backing)};
      if (!follow_path(file.string().ends_with(" (deleted)") ? file.parent_path() : file)) {
        stack_.dead_ends.push_back(fmt::format("the loop's file {} is not visible from here", file.string()));
      }
    } else if (!root_.names_in(device + "/slaves").empty()) {
      queue_all_in(device + "/slaves/");
    } else if (name.starts_with("dm-") || name.starts_with("md")) {
      stack_.dead_ends.push_back(name + " lists no device below it");
    } else {
      stack_.disks.emplace(name, device);
    }
  }

  void queue_all_in(const std::string& directory) {
    for (const auto& name : root_.names_in(directory)) {
      auto device = device_named(name);
      if (!device) device = root_.resolve(directory + name);
      if (device) {
        queue(*device);
      } else {
        stack_.dead_ends.push_back(name + " has gone");
      }
    }
  }

  void queue(const std::string& device) {
    if (seen_.insert(device).second) pending_.insert(device);
  }

  const Root& root_;
  std::vector<Mount> mounts_;
  std::set<std::string> seen_, pending_;
  BlockStack stack_;
};

}  // namespace

Result<BlockStack> read_block_stack(const Root& root, const std::string& path) {
  if (path.empty()) return failure("", "the path is empty");
  return BlockStackReader{root}.read(path);
}

}  // namespace nvmebalance
