#include "apply/background_write.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace nvmebalance {
namespace {

void close_between(unsigned first, unsigned end) {
  if (first >= end || ::close_range(first, end - 1, 0) == 0) return;
  // Before Linux 5.9. The descriptors that matter were opened early.
  for (unsigned fd = first; fd < std::min(end, 4096U); ++fd) ::close(static_cast<int>(fd));
}

// Or a stuck child would hold on to the writer's lock, and to a pipe that somebody reads our output from.
void close_all_but(unsigned one, unsigned other) {
  const auto [low, high] = std::minmax(one, other);
  close_between(0, low);
  close_between(low + 1, high);
  close_between(high + 1, ~0U);
}

}  // namespace

Result<BackgroundWrite> BackgroundWrite::start(std::optional<int> file, const std::function<int()>& write) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("pipe", errno);
  FileDescriptor answer{ends[0]};
  const FileDescriptor childs_end{ends[1]};
  const pid_t child = ::fork();
  if (child < 0) return system_failure("fork", errno);
  if (child > 0) return BackgroundWrite{child, std::move(answer)};

  close_all_but(file.value_or(childs_end.get()), childs_end.get());
  const int error = write();
  ::_exit(::write(childs_end.get(), &error, sizeof error) < 0 ? 1 : 0);
}

std::optional<int> BackgroundWrite::wait_until(Time deadline) {
  pollfd readable{.fd = answer_.get(), .events = POLLIN};
  while (true) {
    const Time now = Time::clock::now();
    const Duration left = std::chrono::ceil<Duration>(std::max(deadline, now) - now);
    if (::poll(&readable, 1, static_cast<int>(left.count())) > 0) break;
    if (left == Duration::zero()) return std::nullopt;
  }
  int error = 0;
  if (::read(answer_.get(), &error, sizeof error) != sizeof error) error = ECHILD;
  while (::waitpid(child_, nullptr, 0) < 0 && errno == EINTR) {
  }
  return error;
}

}  // namespace nvmebalance
