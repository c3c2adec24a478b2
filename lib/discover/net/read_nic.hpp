#pragma once

#include <string>

#include "discover/net/served_queues.hpp"
#include "discover/nvme/read_controller.hpp"

namespace nvmebalance::reading {

[[nodiscard]] Nic read_nic(DeviceFiles& files, Scan& scan, const std::string& name);

}  // namespace nvmebalance::reading
