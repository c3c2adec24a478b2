#pragma once

#include "topology/device_node.hpp"

namespace nvmebalance {

// The rungs of the ladder that concern a PCI function. One without an answer has no `physical`.

// When it rejects what the kernel reports, `evidence` says why.
[[nodiscard]] DeviceNode node_by_kernel(const Snapshot& snapshot, const PciFunction& function);
[[nodiscard]] DeviceNode node_by_bus(const Snapshot& snapshot, const PciFunction& function);
[[nodiscard]] DeviceNode node_by_firmware(const Snapshot& snapshot, const PciFunction& function);
[[nodiscard]] DeviceNode node_by_bus_number(const Snapshot& snapshot, const PciFunction& function);

}  // namespace nvmebalance
