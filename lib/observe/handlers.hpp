#pragma once

#include "model/activity.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// The CPUs on which the vector's handler may run if it is a thread. The set is empty if it is not.
[[nodiscard]] CpuSet thread_cpus_of(const Vector& vector, const Snapshot& snapshot);

// Where a handler runs, given where its hard interrupt fires: there too, unless it is a thread that may not.
[[nodiscard]] CpuRates handler_rates(const CpuRates& interrupts, const CpuSet& thread_cpus);

}  // namespace nvmebalance
