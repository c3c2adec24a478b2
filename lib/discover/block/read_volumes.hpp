#pragma once

#include "discover/device_files.hpp"
#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// The volumes on these controllers, with the host's mounts. No mounted file system is touched, so none can block this.
[[nodiscard]] Volumes read_volumes(DeviceFiles& files, const std::vector<Controller>& controllers);

// Text that changes when a block device is mounted or unmounted, but not with the other mounts of containers.
[[nodiscard]] std::string list_block_mounts(const Root& root);

// By the ANA state of the path whose directory is `disk`.
[[nodiscard]] bool is_optimized(const Root& root, const std::string& disk);

// What decides the path that a request takes: the ANA state of each Disk, and Snapshot::has_queue_depth_iopolicy.
void read_multipath(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot);

}  // namespace nvmebalance::reading
