#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/snapshot.hpp"

// Which of a NIC's queues each of its vectors serves.
namespace nvmebalance::reading {

constexpr unsigned highest_nic_queue = 4095;

struct ServedQueues {
  std::optional<unsigned> receive, transmit;

  bool operator==(const ServedQueues&) const = default;
};

// Whether `handler` holds `name` whole, so that eth1 is not found in "eth10-rx-0".
[[nodiscard]] bool names_device(std::string_view handler, std::string_view name);

// Drivers name their handlers after the queues that they serve, each in its own way.
[[nodiscard]] ServedQueues queues_named_by(std::string_view handler, std::string_view interface);
// Corrects that for drivers that number their receive and transmit vectors in one run.
void split_shared_numbering(const std::map<IrqId, std::string>& handlers, Nic& nic);
// What the driver itself says, by queue, replaces what the names suggest.
void take_queues_from(const std::map<unsigned, IrqId>& irqs, std::optional<unsigned> NicVector::* queue, Nic& nic);

}  // namespace nvmebalance::reading
