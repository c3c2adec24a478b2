#pragma once

#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// Has no node if the files name none.
[[nodiscard]] Processors read_processors(DeviceFiles& files, const Kernel& kernel, const ReadOptions& options);

// A kernel without NUMA has no node directory, but neither has a partial copy of a machine with many nodes.
void assume_one_node_unless_contradicted(Snapshot& snapshot);

}  // namespace nvmebalance::reading
