#pragma once

#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// Parses the controller's address. read_routes adds the route and the sockets later.
[[nodiscard]] Connection read_connection(DeviceFiles& files, const Controller& controller);
// Adds the io_cpu files, polling and the stored queue cap. The queues must already have their ids and CPUs.
void read_tcp_queues(DeviceFiles& files, Controller& controller);
// Fills Snapshot::tcp_workers, and each connection's binding. Predicts the CPUs of workers that may be fixed, where no
// file shows them.
void read_tcp_workers(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot);

}  // namespace nvmebalance::reading
