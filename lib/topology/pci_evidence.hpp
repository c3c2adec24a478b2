#pragma once

#include "topology/device_node.hpp"

namespace nvmebalance {

// The sources of evidence for a PCI function's node. A source that has no answer leaves `physical` empty.

// When it rejects what the kernel reports, `evidence` says why.
[[nodiscard]] DeviceNode node_by_kernel(const Snapshot& snapshot, const PciFunction& function);
[[nodiscard]] DeviceNode node_by_bus(const Snapshot& snapshot, const PciFunction& function);
[[nodiscard]] DeviceNode node_by_firmware(const Snapshot& snapshot, const PciFunction& function);
[[nodiscard]] DeviceNode node_by_bus_number(const Snapshot& snapshot, const PciFunction& function);

}  // namespace nvmebalance
