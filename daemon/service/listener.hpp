#pragma once

#include <string>

#include "base/error.hpp"
#include "base/handle.hpp"

namespace nvmebalance {

// A listening TCP socket on a numeric address.
[[nodiscard]] Result<FileDescriptor> listen_on(const std::string& address, unsigned port);

// The unit forbids the daemon to make IP sockets, so an unprivileged helper makes this one. It gets the message
// "ADDRESS PORT", and answers with an errno and, if that is 0, the socket.
// Returns the connection, which becomes readable once the helper has answered.
[[nodiscard]] Result<FileDescriptor> ask_for_listener(const std::string& helper_socket, const std::string& address,
                                                      unsigned port);
// Never waits. The address and the port are for the error.
[[nodiscard]] Result<FileDescriptor> receive_listener(const FileDescriptor& connection, const std::string& address,
                                                      unsigned port);

// The helper's side.
[[nodiscard]] Result<void> hand_over_listener(int connection);

}  // namespace nvmebalance
