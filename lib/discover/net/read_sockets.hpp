#pragma once

#include <vector>

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

// Asks the running kernel for each TCP controller's sockets, and decides from them whether the controller was
// connected from our network namespace. One that is not live counts as ours, since the kernel reconnects from there.
void read_sockets(DeviceFiles& files, std::vector<Controller>& controllers);

}  // namespace nvmebalance::reading
