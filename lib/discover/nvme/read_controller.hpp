#pragma once

#include "discover/irq/interrupt_names.hpp"
#include "discover/irq/vector_reader.hpp"

namespace nvmebalance::reading {

// What one reading of the machine shares between its devices.
struct Scan {
  const PciTree& pci;
  InterruptNames names;
  VectorReader vectors;
};

// Completes a controller that find_controllers gave, but for its route, sockets and workers.
void read_controller(DeviceFiles& files, Scan& scan, Controller& controller);

}  // namespace nvmebalance::reading
