#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/snapshot.hpp"

namespace nvmebalance {

// The fewest I/O queues with which this kernel is sure to give every CPU a queue whose worker is on that CPU's node.
// A worker that we can move needs only a queue that keeps to one node. None if no number is sure to do.
[[nodiscard]] std::optional<std::size_t> fewest_local_queues(const Snapshot& snapshot, bool worker_can_move);

// How many I/O queues share the CPUs among them now. Further sets, for reads or for polling, do not count.
[[nodiscard]] std::size_t queues_in_a_set(const Controller& controller);

// "add --nr-io-queues=2 to its line in /etc/nvme/discovery.conf"
[[nodiscard]] std::string how_to_ask_for_queues(Connector connector, std::size_t queues);

// The iopolicy that spreads I/O over all optimized paths.
[[nodiscard]] inline std::string_view better_iopolicy(const Snapshot& snapshot) {
  return snapshot.has_queue_depth_iopolicy ? "queue-depth" : "round-robin";
}

}  // namespace nvmebalance
