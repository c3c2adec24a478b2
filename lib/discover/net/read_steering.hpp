#pragma once

#include <string>
#include <vector>

#include "discover/device_files.hpp"
#include "discover/net/netlink.hpp"

namespace nvmebalance::reading {

// SteeringState::text for an interface: from the running kernel, or else from the tree. It may block.
[[nodiscard]] Result<std::string> ask_steering(const Root& root, const std::string& interface);

// The IRQs of its queues by netdev netlink, or by what a capture kept of that. Empty unless its driver tells.
[[nodiscard]] QueueIrqs read_queue_irqs(DeviceFiles& files, const Nic& nic);

// Fills in Nic::steering, with a setting for the RSS table and one for each rule that we could make or still hold.
void read_steering(DeviceFiles& files, const std::vector<Controller>& controllers, Nic& nic);

}  // namespace nvmebalance::reading
