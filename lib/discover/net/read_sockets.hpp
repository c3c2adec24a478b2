#pragma once

#include <vector>

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

// Asks the running kernel for each TCP controller's sockets, and decides from them whether the controller was
// connected from our network namespace. One that is not live has no sockets to judge by. It counts as ours, so that
// its NIC keeps its settings through a reconnect; nothing new is placed for it until it is live.
void read_sockets(DeviceFiles& files, std::vector<Controller>& controllers);

}  // namespace nvmebalance::reading
