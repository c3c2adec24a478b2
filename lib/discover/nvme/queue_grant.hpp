#pragma once

#include "base/error.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Asks a live TCP controller's target how many I/O queues it grants at most, which no file shows.
// Only `probe` may call this: it sends an admin command, and the kernel resets the controller if that times out.
[[nodiscard]] Result<unsigned> ask_for_queue_cap(const Controller& controller);

}  // namespace nvmebalance
