#pragma once

#include "fs/root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Asks the target of each TCP controller that has fewer queues than CPUs whether it would grant more; no file tells.
// That takes root and a round trip, so it is for one-shot commands. Where it fails, the answer stays unknown.
void read_queue_grants(const Root& root, Snapshot& snapshot);

}  // namespace nvmebalance
