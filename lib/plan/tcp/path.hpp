#pragma once

#include "plan/positions.hpp"

namespace nvmebalance {

// Where the two steps of an NVMe-TCP reply run: the NIC's receive path, and then the queue's worker. Empty means
// unknown.
[[nodiscard]] CpuRates receive_position(const Positions& positions, const ControllerView& view, const QueueLoad& load);
[[nodiscard]] CpuRates worker_position(const Positions& positions, const ControllerView& view, const QueueLoad& load);

// The CPUs on which a queue's worker sends if neither a CPU of its own nor a mask confines it: its submitters'. RFS
// would take the replies there. Empty for any other worker.
[[nodiscard]] CpuSet unconfined_senders(const PlanContext& context, const ControllerView& view, const QueueLoad& load);

// The CPUs that the unbound workqueue may use.
[[nodiscard]] CpuSet worker_mask(const Positions& positions);

}  // namespace nvmebalance
