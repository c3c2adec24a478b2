#include "control/client.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/socket_address.hpp"
#include "base/time.hpp"
#include "control/protocol.hpp"

namespace nvmebalance {
namespace {

tl::unexpected<Error> call_failure(const Root& root, int errno_value) {
  if (errno_value == ENOENT || errno_value == ECONNREFUSED) {
    return failure("", "no daemon is running. `nvmebalance plan` shows the placement without one");
  }
  const std::string path = root.host_path(control::socket_path()).value_or(control::socket_path());
  if (errno_value == ETIMEDOUT || errno_value == EAGAIN) return failure(path, "the daemon does not answer");
  return system_failure(path, errno_value);
}

Result<control::Bus> connect_to_daemon(const DirectoryRoot& root, std::chrono::seconds patience) {
  const auto file = root.open_file(control::socket_path(), O_PATH);
  if (!file) return call_failure(root, file.error().code.value());
  const sockaddr_un address = socket_address(*file);
  FileDescriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const timeval limit{.tv_sec = patience.count()};
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) != 0 ||
      ::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return call_failure(root, errno);
  }

  control::Bus bus = control::bus_on(std::move(socket));
  int result = bus ? sd_bus_start(bus.get()) : -ENOMEM;
  // Left to itself, sd-bus would wait 90 s for the greeting.
  while (result >= 0 && sd_bus_is_ready(bus.get()) <= 0) {
    result = sd_bus_process(bus.get(), nullptr);
    if (result == 0) result = sd_bus_wait(bus.get(), std::chrono::microseconds{patience}.count());
    if (result == 0) result = -ETIMEDOUT;
  }
  if (result < 0) return call_failure(root, -result);
  return bus;
}

Result<std::string> call_daemon(const DirectoryRoot& root, std::chrono::seconds patience, const char* method,
                                const char* types, int argument) {
  const auto bus = connect_to_daemon(root, patience);
  if (!bus) return failure(bus);
  sd_bus_message* call = nullptr;
  int result = sd_bus_message_new_method_call(bus->get(), &call, nullptr, control::object, control::interface, method);
  const control::Message owned_call{call};
  if (result >= 0) result = sd_bus_message_append(call, types, argument);
  sd_bus_message* answer = nullptr;
  if (result >= 0)
    result = sd_bus_call(bus->get(), call, std::chrono::microseconds{patience}.count(), nullptr, &answer);
  const control::Message owned_answer{answer};
  const char* text = "";
  if (result >= 0) result = sd_bus_message_read(answer, "s", &text);
  if (result < 0) return call_failure(root, -result);
  return text;
}

}  // namespace

Result<std::string> ask_for_status(const DirectoryRoot& root, bool with_queues, std::chrono::seconds patience) {
  return call_daemon(root, patience, control::status_method, "b", with_queues ? 1 : 0);
}

Result<void> ping_daemon(const DirectoryRoot& root) {
  return call_daemon(root, patience_with_daemon, control::ping_method, "", 0).map([](const std::string&) {});
}

}  // namespace nvmebalance
