#include "discover/block/read_volumes.hpp"

#include <algorithm>
#include <unordered_map>

#include "discover/block/block_mounts.hpp"
#include "discover/block/device_names.hpp"

namespace nvmebalance::reading {
namespace {

// A service with a sandbox, or a container, has mounts of its own. Those of process 1 are the host's, and any user may
// read them unless /proc hides other users' processes.
std::string read_host_mounts(DeviceFiles& files) {
  for (const char* path : {"/proc/1/mountinfo", "/proc/self/mountinfo"}) {
    if (auto table = files.root().read(path); table && !table->empty()) return std::move(*table);
  }
  return files.text("/proc/mounts").value_or("");
}

class VolumeReader {
 public:
  VolumeReader(DeviceFiles& files, const std::vector<Controller>& controllers)
      : files_{files}, controllers_{controllers} {}

  Volumes read() && {
    add_namespaces();
    if (devices_.empty()) return {};
    add_stacked_devices();
    const std::string table = read_host_mounts(files_);
    const std::vector<MountLine> mounts = visible_mounts(table);
    volumes_.by_mount.reserve(mounts.size());
    for (const MountLine& mount : mounts) add_mount(mount);
    for (Index index = 0; index < devices_.size(); ++index) add_volume(index);
    return std::move(volumes_);
  }

 private:
  using Index = std::size_t;  // in devices_

  struct Device {
    Volume volume;
    std::vector<Index> lower;
    std::vector<std::size_t> paths;  // for a namespace: positions in controllers_
    std::optional<Index> reached_from;
  };

  Index add_device(const std::string& name) {
    const auto [known, is_new] = by_name_.try_emplace(name, devices_.size());
    if (is_new) devices_.push_back({.volume = {.name = name, .device = name}});
    return known->second;
  }

  std::optional<Index> whole_device(const std::string& name) const {
    auto found = by_name_.find(name);
    if (found == by_name_.end()) found = by_name_.find(std::string{without_partition(name)});
    return found == by_name_.end() ? std::nullopt : std::optional{found->second};
  }

  void add_members(Index upper, const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      const auto member = whole_device(name);
      if (!member) continue;
      devices_[upper].lower.push_back(*member);
      devices_[*member].volume.is_member = true;
    }
  }

  void add_namespaces() {
    for (std::size_t position = 0; position < controllers_.size(); ++position) {
      for (const Disk& disk : controllers_[position].disks) {
        const Index head = add_device(disk.head);
        devices_[head].paths.push_back(position);
      }
    }
  }

  void add_stacked_devices() {
    const Index first = devices_.size();
    for (const std::string& name : files_.names("/sys/block")) {
      if (may_be_stacked(name)) add_device(name);
    }
    for (Index index = first; index < devices_.size(); ++index) {
      Volume& volume = devices_[index].volume;
      const std::string directory = "/sys/block/" + volume.device;
      add_members(index, files_.names(directory + "/slaves"));
      if (!volume.device.starts_with("dm-") || devices_[index].lower.empty()) continue;
      if (const auto name = files_.text(directory + "/dm/name"); name && !name->empty()) volume.name = *name;
      by_mapped_name_.emplace(volume.name, volume.device);
    }
  }

  // The kernel's name for the mounted device. Its number is trusted first, as the source may be /dev/root or outdated.
  std::string device_name(const MountLine& mount) const {
    if (mount.has_device_number()) {
      if (const auto path = files_.root().resolve("/sys/dev/block/" + std::string{mount.device})) {
        return base_name(*path);
      }
    }
    const std::string source = unescape_mount_field(mount.source);
    const auto mapped = by_mapped_name_.find(mapped_name_of(source).value_or(""));
    if (mapped != by_mapped_name_.end()) return mapped->second;
    return parent_of(source) == "/dev" ? base_name(source) : "";
  }

  // A btrfs mount names only one of the file system's devices. Several make a volume, which takes the first one's name.
  void add_btrfs_volumes() {
    btrfs_by_member_.emplace();
    for (const std::string& uuid : files_.names("/sys/fs/btrfs")) {
      const std::vector<std::string> members = files_.names("/sys/fs/btrfs/" + uuid + "/devices");
      if (members.size() < 2) continue;
      const auto first = by_name_.find(members.front());
      const std::string name = first == by_name_.end() ? members.front() : devices_[first->second].volume.name;
      devices_.push_back({.volume = {.name = name, .device = members.front()}});
      add_members(devices_.size() - 1, members);
      for (const std::string& member : members) btrfs_by_member_->emplace(member, devices_.size() - 1);
    }
  }

  std::optional<Index> mounted_device(const MountLine& mount) {
    const std::string name = device_name(mount);
    if (mount.type != "btrfs") return whole_device(name);
    if (!btrfs_by_member_) add_btrfs_volumes();
    const auto several = btrfs_by_member_->find(name);
    return several == btrfs_by_member_->end() ? whole_device(name) : several->second;
  }

  void add_mount(const MountLine& mount) {
    std::string point = unescape_mount_field(mount.point);
    if (mount.is_of_block_device()) {
      // Bind mounts repeat a device, perhaps thousands of times.
      const auto [known, is_new] = by_mount_source_.try_emplace({mount.device, mount.source});
      if (is_new) known->second = mounted_device(mount);
      if (known->second) devices_[*known->second].volume.mounts.push_back(point);
    }
    volumes_.by_mount.emplace(std::move(point), std::nullopt);
  }

  // Without recursion, because the devices in a capture can be stacked very deeply, or in a circle.
  std::set<std::size_t> controllers_below(Index top) {
    std::set<std::size_t> positions;
    for (std::vector<Index> pending{top}; !pending.empty();) {
      Device& device = devices_[pending.back()];
      pending.pop_back();
      if (std::exchange(device.reached_from, top) == top) continue;
      positions.insert(device.paths.begin(), device.paths.end());
      pending.insert(pending.end(), device.lower.begin(), device.lower.end());
    }
    return positions;
  }

  void add_volume(Index index) {
    const std::set<std::size_t> positions = controllers_below(index);
    if (positions.empty()) return;
    const std::size_t place = volumes_.all.size();
    Volume& volume = volumes_.all.emplace_back(std::move(devices_[index].volume));
    volume.is_member = volume.is_member && volume.mounts.empty();
    std::ranges::stable_sort(volume.mounts, {}, &std::string::size);
    for (const std::string& point : volume.mounts) volumes_.by_mount[point] = place;
    for (const std::size_t position : positions) {
      volume.controllers.push_back(controllers_[position].name);
      volumes_.by_controller[controllers_[position].name].push_back(place);
    }
  }

  DeviceFiles& files_;
  const std::vector<Controller>& controllers_;
  std::vector<Device> devices_;
  std::unordered_map<std::string, Index> by_name_;
  std::unordered_map<std::string, std::string> by_mapped_name_;
  std::optional<std::map<std::string, Index>> btrfs_by_member_;  // read at the first btrfs mount
  std::map<std::pair<std::string_view, std::string_view>, std::optional<Index>> by_mount_source_;
  Volumes volumes_;
};

}  // namespace

Volumes read_volumes(DeviceFiles& files, const std::vector<Controller>& controllers) {
  return VolumeReader{files, controllers}.read();
}

std::string list_block_mounts(const Root& root) {
  DeviceFiles files{root};
  const std::string table = read_host_mounts(files);
  std::string list;
  for (const MountLine& mount : visible_mounts(table)) {
    if (mount.is_of_block_device()) list.append(mount.source).append(mount.point) += '\n';
  }
  return list;
}

bool is_optimized(const Root& root, const std::string& disk) {
  // A target without ANA has no such file, and all its paths are equal.
  return root.trimmed_text(disk + "/ana_state", "optimized") == "optimized";
}

void read_multipath(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot) {
  // No file lists the choices. A distribution's backport shows only once some subsystem uses it.
  snapshot.has_queue_depth_iopolicy =
      kernel.is_from(6, 11) || std::ranges::count(snapshot.controllers, "queue-depth", &Controller::iopolicy) > 0;

  std::unordered_map<std::string_view, unsigned> paths;
  for (const Controller& controller : snapshot.controllers) {
    for (const Disk& disk : controller.disks) ++paths[disk.head];
  }
  for (Controller& controller : snapshot.controllers) {
    for (Disk& disk : controller.disks) {
      if (paths[disk.head] < 2 || !controller.is_live()) continue;
      disk.is_ana_state_read = true;
      disk.is_optimized = is_optimized(files.root(), disk.path);
      disk.is_usable = disk.is_optimized || files.text(disk.path + "/ana_state") == "non-optimized";
    }
  }
}

}  // namespace nvmebalance::reading
