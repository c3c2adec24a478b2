#include "control/server.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/socket_address.hpp"

namespace nvmebalance {
namespace {

constexpr std::size_t most_callers = 16;  // Trusted users may open this many more.
constexpr std::size_t most_calls_of_a_user = 4;
constexpr unsigned most_arrivals_a_second = 100;
constexpr Duration longest_call = std::chrono::seconds{5};

}  // namespace

ControlServer::ControlServer(sd_event* loop, FileDescriptor directory, Caller::Answer answer)
    : loop_{loop}, directory_{std::move(directory)}, answer_{std::move(answer)} {}

ControlServer::~ControlServer() { ::unlinkat(directory_.get(), control::socket_name, 0); }

Result<std::unique_ptr<ControlServer>> ControlServer::start(sd_event* loop, const DirectoryRoot& root,
                                                            Caller::Answer answer) {
  auto directory = root.open_file(runtime_directory, O_PATH | O_DIRECTORY);
  if (!directory) return failure(directory);
  std::unique_ptr<ControlServer> server{new ControlServer{loop, std::move(*directory), std::move(answer)}};
  if (const auto listening = server->listen(); !listening) return failure(listening);
  return server;
}

Result<void> ControlServer::listen() {
  const sockaddr_un address = socket_address(directory_, control::socket_name);
  ::unlinkat(directory_.get(), control::socket_name, 0);
  listener_ = FileDescriptor{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!listener_ || ::bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      ::fchmodat(directory_.get(), control::socket_name, 0666, 0) != 0 ||
      ::listen(listener_.get(), most_callers) != 0) {
    return system_failure(control::socket_path(), errno);
  }
  return arrivals_.await_input(loop_, listener_.get())
      .and_then([&] { return reopener_.await_time(loop_); })
      .and_then([&] { return sweeper_.await_time(loop_); });
}

// sd-event has a rate limit of its own only from systemd 248.
void ControlServer::count_arrival() {
  if (const Time now = Time::clock::now(); now >= end_of_second_) {
    end_of_second_ = now + std::chrono::seconds{1};
    arrivals_in_second_ = 0;
  }
  if (++arrivals_in_second_ < most_arrivals_a_second) return;
  arrivals_.set_events(0);
  reopener_.ring_at(end_of_second_);
}

void ControlServer::accept() {
  count_arrival();
  FileDescriptor socket{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK)};
  ucred peer{};
  socklen_t size = sizeof peer;
  if (!socket || ::getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return;

  sweep();
  if (Caller::is_trusted(peer.uid)) {
    if (callers_.size() >= 2 * most_callers) callers_.pop_front();
  } else if (callers_.size() >= most_callers ||
             std::cmp_greater_equal(std::ranges::count(callers_, peer.uid, &Caller::user), most_calls_of_a_user)) {
    return;
  }
  const Time deadline = Time::clock::now() + longest_call;
  callers_.emplace_back(loop_, std::move(socket), peer.uid, answer_, deadline).serve();
  sweeper_.ring_by(deadline);
}

void ControlServer::sweep() {
  const Time now = Time::clock::now();
  callers_.remove_if([&](const Caller& caller) { return caller.is_done(now); });
  if (!callers_.empty()) sweeper_.ring_by(now + std::chrono::seconds{1});
}

void ControlServer::answer_those_waiting() {
  for (Caller& caller : callers_) caller.serve();
}

}  // namespace nvmebalance
