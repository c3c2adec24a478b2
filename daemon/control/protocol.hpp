#pragma once

#include <systemd/sd-bus.h>

#include <string>

#include "base/handle.hpp"
#include "base/runtime_directory.hpp"

namespace nvmebalance {

// D-Bus from peer to peer, so it needs no broker. A connection carries one call, and no call changes anything.
namespace control {

constexpr const char* socket_name = "control";
constexpr const char* object = "/org/nvmebalance/Daemon";
constexpr const char* interface = "org.nvmebalance.Daemon1";
constexpr const char* status_method = "Status";  // (b with_queues) -> (s json)
constexpr const char* ping_method = "Ping";      // () -> (s), which is empty

[[nodiscard]] inline std::string socket_path() { return runtime_path(socket_name); }

// sd_bus_close_unref needs systemd 241.
inline void close_bus(sd_bus* bus) {
  sd_bus_close(bus);
  sd_bus_unref(bus);
}

using Bus = Handle<sd_bus, close_bus>;
using Message = Handle<sd_bus_message, sd_bus_message_unref>;

// Takes over the socket. Null if that fails.
[[nodiscard]] inline Bus bus_on(FileDescriptor socket) {
  sd_bus* made = nullptr;
  if (sd_bus_new(&made) < 0) return nullptr;
  Bus bus{made};
  if (sd_bus_negotiate_fds(made, 0) < 0 || sd_bus_set_fd(made, socket.get(), socket.get()) < 0) return nullptr;
  static_cast<void>(socket.release());
  return bus;
}

}  // namespace control

}  // namespace nvmebalance
