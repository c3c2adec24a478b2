#pragma once

#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// Reads the CPUs and NUMA nodes. The result has no nodes if sysfs lists none.
[[nodiscard]] Processors read_processors(DeviceFiles& files, const Kernel& kernel, const ReadOptions& options);

// A kernel without NUMA lists no nodes, and neither does a partial capture of a larger machine. This adds a single node
// unless something else in the snapshot shows that there are more.
void assume_one_node_unless_contradicted(Snapshot& snapshot);

}  // namespace nvmebalance::reading
