#include "fs/child_process.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/text.hpp"

namespace nvmebalance {

namespace {

void close_between(unsigned first, unsigned end) {
  if (first >= end || ::syscall(SYS_close_range, first, end - 1, 0) == 0) return;
  // Linux before 5.9 lacks the call. The descriptors that matter were opened early.
  for (unsigned fd = first; fd < std::min(end, 4096U); ++fd) ::close(static_cast<int>(fd));
}

// A stuck child must not hold on to the writer's lock, or to a pipe that somebody reads our output from.
void close_all_but(unsigned one, unsigned other) {
  const auto [low, high] = std::minmax(one, other);
  close_between(0, low);
  close_between(low + 1, high);
  close_between(high + 1, ~0U);
}

// On the socket, a message is its size and then its fields, each again after its size.
std::string with_size(std::string_view bytes) {
  const std::size_t size = bytes.size();
  return std::string{reinterpret_cast<const char*>(&size), sizeof size}.append(bytes);
}

bool send_message(int socket, const ChildProcess::Message& message) {
  std::string fields;
  for (const std::string& field : message) fields += with_size(field);
  const std::string bytes = with_size(fields);
  return ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::optional<ChildProcess::Message> receive_message(int socket) {
  std::size_t size = 0;
  if (::recv(socket, &size, sizeof size, MSG_WAITALL) != sizeof size) return std::nullopt;
  std::string fields(size, '\0');
  if (size > 0 && ::recv(socket, fields.data(), size, MSG_WAITALL) != std::ssize(fields)) return std::nullopt;
  ChildProcess::Message message;
  for (std::size_t at = 0; at < fields.size(); at += sizeof size + size) {
    fields.copy(reinterpret_cast<char*>(&size), sizeof size, at);
    message.push_back(fields.substr(at + sizeof size, size));
  }
  return message;
}

}  // namespace

ChildProcess::ChildProcess(pid_t child, FileDescriptor socket)
    : parent_{::getpid()}, child_{child}, socket_{std::move(socket)} {}

Result<ChildProcess> ChildProcess::start(const FileDescriptor& kept, const Serve& serve) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return system_failure("socketpair", errno);
  FileDescriptor ours{ends[0]};
  const FileDescriptor theirs{ends[1]};
  // Only a child that somebody has stopped takes long over one message.
  const timeval limit{.tv_sec = 2};
  for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
    ::setsockopt(ours.get(), SOL_SOCKET, option, &limit, sizeof limit);
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork", errno);
  if (child > 0) return ChildProcess{child, std::move(ours)};

  // Ctrl-C reaches the whole process group, and the parent may still need the child to restore.
  sigset_t signals;
  sigfillset(&signals);
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  close_all_but(kept.get(), theirs.get());
  while (const auto request = receive_message(theirs.get())) {
    if (!send_message(theirs.get(), serve(*request))) break;
  }
  ::_exit(0);
}

ChildProcess& ChildProcess::operator=(ChildProcess&& other) noexcept {
  std::swap(parent_, other.parent_);
  std::swap(child_, other.child_);
  std::swap(socket_, other.socket_);
  std::swap(is_busy_, other.is_busy_);
  return *this;
}

ChildProcess::~ChildProcess() {
  if (!socket_ || is_busy_ || ::getpid() != parent_) return;
  ::kill(child_, SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

bool ChildProcess::send(const Message& request) {
  // After a fork of our own, the child still serves the process that started it.
  return is_busy_ = ::getpid() == parent_ && send_message(socket_.get(), request);
}

Result<ChildProcess::Message> ChildProcess::receive(Time deadline) {
  pollfd readable{.fd = socket_.get(), .events = POLLIN};
  while (true) {
    const Time now = Time::clock::now();
    const Duration left = std::chrono::ceil<Duration>(std::max(deadline, now) - now);
    if (::poll(&readable, 1, static_cast<int>(left.count())) > 0) break;
    if (left == Duration::zero()) return system_failure("", ETIMEDOUT);
  }
  is_busy_ = false;
  auto answer = receive_message(socket_.get());
  if (!answer) return system_failure("", ECHILD);
  return std::move(*answer);
}

ChildProcess::Message to_message(const Error& error) {
  return {error.where, error.cause, std::to_string(error.code.value())};
}

Error error_from(std::span<const std::string> fields) {
  const int code = parse_number<int>(fields[2]).value_or(0);
  return {fields[0], fields[1], code == 0 ? std::error_code{} : std::error_code{code, std::generic_category()}};
}

}  // namespace nvmebalance
