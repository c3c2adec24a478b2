#pragma once

#include <vector>

#include "fs/root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance::reading {

// What most likely made the TCP controllers' connections. The kernel does not record that, so configuration files tell.
[[nodiscard]] Connector read_connector(const Root& root, const std::vector<Controller>& controllers);

}  // namespace nvmebalance::reading
