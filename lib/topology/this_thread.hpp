#pragma once

#include "base/cpu_set.hpp"

// Where the calling thread runs and allocates. Both survive exec.
namespace nvmebalance::this_thread {

[[nodiscard]] Result<CpuSet> allowed_cpus();
[[nodiscard]] Result<void> run_on(const CpuSet& cpus);
// New pages come from this node while it has some, then from others.
[[nodiscard]] Result<void> prefer_memory(NodeId node);

}  // namespace nvmebalance::this_thread
