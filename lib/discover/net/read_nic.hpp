#pragma once

#include <optional>
#include <string>

#include "discover/nvme/read_controller.hpp"

namespace nvmebalance::reading {

struct ServedQueues {
  std::optional<unsigned> receive, transmit;

  bool operator==(const ServedQueues&) const = default;
};

// Drivers name their handlers after the queues that they serve, each in its own way.
[[nodiscard]] ServedQueues queues_named_by(std::string_view handler, std::string_view interface);

[[nodiscard]] Nic read_nic(DeviceFiles& files, Scan& scan, const std::string& name);

}  // namespace nvmebalance::reading
