#pragma once

#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// What the controller's own files say: no route and no sockets.
[[nodiscard]] Connection read_connection(DeviceFiles& files, const Controller& controller);
// Completes queues that have their ids and CPUs.
void read_tcp_queues(DeviceFiles& files, Controller& controller);
// Fills Snapshot::tcp_workers, and predicts the workers' CPUs where no file shows them.
void read_tcp_workers(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot);

}  // namespace nvmebalance::reading
