#pragma once

#include <set>
#include <span>
#include <string>

#include "discover/device_files.hpp"
#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// Adds the units that ReadOptions::applications matches, and those that are held.
void read_applications(DeviceFiles& files, const Kernel& kernel, const ReadOptions& options, Snapshot& snapshot);

// Text that changes when one of those units starts, stops or gets other CPUs. It takes a few reads for each.
[[nodiscard]] std::string outline_applications(const Root& root, std::span<const std::string> patterns,
                                               const std::set<SettingId>& held);

}  // namespace nvmebalance::reading
