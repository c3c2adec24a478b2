#pragma once

#include <optional>
#include <string>
#include <vector>

#include "discover/irq/interrupt_names.hpp"

namespace nvmebalance::reading {

// "nvme0n1", or under native multipath "nvme0c2n1": subsystem 0's first namespace, through controller 2.
struct DiskName {
  unsigned instance = 0;
  std::optional<unsigned> controller;
  unsigned number = 0;

  [[nodiscard]] static std::optional<DiskName> parse(std::string_view name);
};

// The controller's name and the qid in "nvme0q1".
[[nodiscard]] std::optional<std::pair<std::string, QueueId>> parse_queue_handler(std::string_view handler);

// The driver's controllers in order, each with only its name, path, subsystem and disks, as far as there are any.
// One that is known only by its interrupts has an address instead of a path.
[[nodiscard]] std::vector<Controller> find_controllers(DeviceFiles& files, const PciTree& pci, InterruptNames& names);

}  // namespace nvmebalance::reading
