#pragma once

#include "plan/positions.hpp"

namespace nvmebalance {

// Where the steps of an NVMe-TCP reply run: the NIC's interrupt with its NAPI poll, the rest of the receive path, and
// the queue's worker. Empty means unknown. A flow's hash decides where it arrives, so that is never guessed.
[[nodiscard]] CpuRates arrival_position(const Positions& positions, const QueueLoad& load);
[[nodiscard]] CpuRates receive_position(const Positions& positions, const ControllerView& view, const QueueLoad& load);
[[nodiscard]] CpuRates worker_position(const Positions& positions, const ControllerView& view, const QueueLoad& load);

// Where replies should arrive: on the worker's CPU or, if the worker follows them, where it should be.
[[nodiscard]] CpuRates reply_goal(const Positions& planned, const ControllerView& view, const QueueLoad& load);

// The CPUs on which a queue's worker sends if neither a CPU of its own nor a mask confines it: its submitters'. RFS
// would take the replies there. Empty for any other worker.
[[nodiscard]] CpuSet unconfined_senders(const PlanContext& context, const ControllerView& view, const QueueLoad& load);

// The CPUs that the unbound workqueue may use.
[[nodiscard]] CpuSet worker_mask(const Positions& positions);

}  // namespace nvmebalance
