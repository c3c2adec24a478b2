#pragma once

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <string_view>

#include "base/handle.hpp"

namespace nvmebalance {

// The Unix socket address of an open socket file, or of `name` in an open directory. It names the descriptor, because
// the real path below --root can be too long for sun_path.
[[nodiscard]] inline sockaddr_un socket_address(const FileDescriptor& file, std::string_view name = {}) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to_n(address.sun_path, sizeof address.sun_path - 1, "/proc/self/fd/{}{}{}", file.get(),
                   name.empty() ? "" : "/", name);
  return address;
}

}  // namespace nvmebalance
