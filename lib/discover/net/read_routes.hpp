#pragma once

#include <vector>

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

// Where a capture keeps what netlink answered.
constexpr const char* answers_path = "/run/nvmebalance/captured/connections";

// Fills in the namespace, interface, ports and sockets of each TCP controller's connection.
void read_routes(DeviceFiles& files, std::vector<Controller>& controllers);

// One connection for each way to a target, without its sockets.
[[nodiscard]] std::vector<Connection> distinct_routes(const std::vector<Controller>& controllers);
// Whether each still leaves by the same interface and ports. No uevent tells when that changes.
[[nodiscard]] bool routes_hold(const Root& root, const std::vector<Connection>& routes);

}  // namespace nvmebalance::reading
