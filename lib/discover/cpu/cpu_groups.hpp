#pragma once

#include "discover/device_files.hpp"

// Two ways to fill in the core, caches and package of each of Processors::cpus.
namespace nvmebalance::reading {

// Asks about the machine that hwloc sees, which is this one unless the environment says otherwise.
[[nodiscard]] bool group_cpus_with_hwloc(Processors& processors);
[[nodiscard]] bool environment_steers_hwloc();

// This serves --root, because hwloc can neither read an archive in memory nor be confined to a directory.
void group_cpus_from_files(DeviceFiles& files, Processors& processors);
// hwloc has no type for clusters, so they always come from the files.
void group_clusters(DeviceFiles& files, Processors& processors);

}  // namespace nvmebalance::reading
