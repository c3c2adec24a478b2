#include "trial/restore_watchdog.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <thread>

#include "console.hpp"
#include "engine/host_machine.hpp"
#include "restoration.hpp"

namespace nvmebalance {
namespace {

constexpr char armed = 'a', disarmed = 'd';

void restore_after_death(const DirectoryRoot& root) {
  // The lock and the pipe are both closed by that death, in no fixed order.
  const Time deadline = Time::clock::now() + std::chrono::seconds{5};
  while (true) {
    std::vector<Error> warnings;
    auto writer = Writer::open(root, warnings);
    if (writer) {
      HostMachine machine{root, std::move(*writer)};
      Engine engine{machine, Engine::Pace::OneShot};
      const auto error = restore_all(root, engine).error;
      return console::note(error ? error->message() : "the trial died, and the original placement is back");
    }
    if (Time::clock::now() >= deadline) return console::note(writer.error().message());
    std::this_thread::sleep_for(Duration{50});
  }
}

[[noreturn]] void watch_for_death(const DirectoryRoot& root, const FileDescriptor& line) {
  ::setsid();
  ::close(STDOUT_FILENO);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, SIG_IGN);
  char state = disarmed;
  while (::read(line.get(), &state, 1) > 0) {
  }
  if (state == armed) restore_after_death(root);
  ::_exit(0);
}

}  // namespace

Result<RestoreWatchdog> RestoreWatchdog::start(const DirectoryRoot& root) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("pipe", errno);
  const FileDescriptor listening{ends[0]};
  FileDescriptor speaking{ends[1]};
  const pid_t process = ::fork();
  if (process < 0) return system_failure("fork", errno);
  if (process > 0) return RestoreWatchdog{std::move(speaking), process};
  speaking = FileDescriptor{};  // or the pipe would stay open when the parent dies
  watch_for_death(root, listening);
}

RestoreWatchdog::~RestoreWatchdog() {
  if (!line_) return;
  line_ = FileDescriptor{};  // which ends the watchdog
  ::waitpid(process_, nullptr, 0);
}

void RestoreWatchdog::arm() const { std::ignore = ::write(line_.get(), &armed, 1); }

void RestoreWatchdog::disarm() const { std::ignore = ::write(line_.get(), &disarmed, 1); }

}  // namespace nvmebalance
