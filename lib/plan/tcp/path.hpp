#pragma once

#include "plan/positions.hpp"

namespace nvmebalance {

// Where the two steps of an NVMe-TCP reply run: the NIC's receive path, and then the queue's worker. Empty means
// unknown.
[[nodiscard]] CpuRates receive_position(const Positions& positions, const ControllerView& view, const QueueLoad& load);
[[nodiscard]] CpuRates worker_position(const Positions& positions, const ControllerView& view, const QueueLoad& load);

// The CPUs that the unbound workqueue may use.
[[nodiscard]] CpuSet worker_mask(const Positions& positions);

}  // namespace nvmebalance
