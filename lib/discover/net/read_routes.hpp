#pragma once

#include <vector>

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

// Where a capture keeps what netlink answered.
constexpr const char* answers_path = "/run/nvmebalance/captured/connections";

// Fills in the namespace, interface, ports and sockets of each TCP controller's connection.
void read_routes(DeviceFiles& files, std::vector<Controller>& controllers);

}  // namespace nvmebalance::reading
