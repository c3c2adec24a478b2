#include "service/listener.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

std::string endpoint_name(const std::string& address, unsigned port) {
  return address + " port " + std::to_string(port);
}

struct ListenerAnswer {
  ListenerAnswer() = default;
  ListenerAnswer(const ListenerAnswer&) = delete;
  ListenerAnswer& operator=(const ListenerAnswer&) = delete;

  int error = 0;
  iovec body{&error, sizeof error};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr message{.msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
};

}  // namespace

Result<FileDescriptor> listen_on(const std::string& address, unsigned port) {
  const std::string where = endpoint_name(address, port);
  const addrinfo hints{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) {
    return system_failure(where, EINVAL);
  }
  const Handle<addrinfo, ::freeaddrinfo> parsed{found};

  FileDescriptor socket{::socket(parsed->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  const int yes = 1;
  if (!socket || ::setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
      ::bind(socket.get(), parsed->ai_addr, parsed->ai_addrlen) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return system_failure(where, errno);
  }
  return socket;
}

Result<FileDescriptor> ask_for_listener(const std::string& helper_socket, const std::string& address, unsigned port) {
  sockaddr_un helper{.sun_family = AF_UNIX};
  helper_socket.copy(helper.sun_path, sizeof helper.sun_path - 1);
  const std::string request = address + ' ' + std::to_string(port);
  FileDescriptor connection{::socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!connection || ::connect(connection.get(), reinterpret_cast<const sockaddr*>(&helper), sizeof helper) != 0 ||
      ::send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    return system_failure(helper_socket, errno);
  }

  return connection;
}

Result<FileDescriptor> receive_listener(const FileDescriptor& connection, const std::string& address, unsigned port) {
  ListenerAnswer answer;
  if (::recvmsg(connection.get(), &answer.message, MSG_CMSG_CLOEXEC) != sizeof answer.error) {
    return failure(endpoint_name(address, port), "the helper that opens it did not answer");
  }
  const cmsghdr* rights = CMSG_FIRSTHDR(&answer.message);
  if (rights == nullptr) return system_failure(endpoint_name(address, port), answer.error);
  int fd = -1;
  std::memcpy(&fd, CMSG_DATA(rights), sizeof fd);
  return FileDescriptor{fd};
}

Result<void> hand_over_listener(int connection) {
  std::array<char, 256> request{};
  if (::recv(connection, request.data(), request.size() - 1, 0) < 0) return system_failure("recv", errno);
  const auto words = split(request.data());
  const auto port = words.size() == 2 ? parse_number<std::uint16_t>(words.back()) : std::nullopt;
  if (!port) return failure(quote(request.data()), "not an address and a port");

  const auto listener = listen_on(std::string{words.front()}, *port);
  ListenerAnswer answer;
  if (listener) {
    const int fd = listener->get();
    cmsghdr* rights = CMSG_FIRSTHDR(&answer.message);
    rights->cmsg_len = CMSG_LEN(sizeof fd);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &fd, sizeof fd);
  } else {
    answer.error = listener.error().code.value();
    answer.message.msg_controllen = 0;
  }
  if (::sendmsg(connection, &answer.message, MSG_NOSIGNAL) < 0) return system_failure("sendmsg", errno);
  return {};
}

}  // namespace nvmebalance
