#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/error.hpp"
#include "model/snapshot.hpp"

// Questions to the running kernel about its network. None needs privilege.
namespace nvmebalance::reading {

struct IpAddress {
  std::uint8_t family = 0;  // AF_INET or AF_INET6
  std::array<std::uint8_t, 16> bytes{};

  // Ignores a scope, as in "fe80::1%eth0".
  [[nodiscard]] static std::optional<IpAddress> parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::size_t size() const;
  auto operator<=>(const IpAddress&) const = default;
};

struct Endpoint {
  IpAddress address;
  std::uint16_t port = 0;

  auto operator<=>(const Endpoint&) const = default;
};

[[nodiscard]] std::optional<Endpoint> target_of(const Connection& connection);
// The local address of the admin queue's socket. Where the kernel does not show it, the one that was asked for.
[[nodiscard]] std::optional<IpAddress> source_of(const Connection& connection);

// The interface that packets to `target` leave by.
[[nodiscard]] Result<std::string> ask_route(const IpAddress& target, const std::optional<IpAddress>& source);

// By queue.
struct QueueIrqs {
  std::map<unsigned, IrqId> receive, transmit;
};

// Empty before Linux 6.8, and for a driver that does not tell. Unlike the others, this may wait for the RTNL lock.
[[nodiscard]] Result<QueueIrqs> ask_queue_irqs(unsigned interface_index);

// Adds the established TCP sockets that lead to each of the map's keys.
[[nodiscard]] Result<void> ask_sockets(std::map<Endpoint, std::vector<Socket>>& by_target);

}  // namespace nvmebalance::reading
