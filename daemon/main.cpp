#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "arguments.hpp"
#include "commands/commands.hpp"
#include "console.hpp"

namespace nvmebalance {
namespace {

ExitStatus carry_out(const Options& options) {
  switch (options.command) {
    case Command::Plan: return plan_command(options);
    case Command::Apply: return apply_command(options);
    case Command::Daemon: return daemon_command(options);
    case Command::Restore: return restore_command(options);
    case Command::Remedy: return remedy_command(options);
    case Command::Status: return status_command(options);
    case Command::Trial: return trial_command(options);
    case Command::CheckConfig: return check_config_command(options);
    case Command::Locate: return locate_command(options);
    case Command::Run: return run_command(options);
    case Command::Probe: return probe_command(options);
    case Command::Capture: return capture_command(options);
  }
  return ExitStatus::BadUsage;
}

// With descriptor 0, 1 or 2 closed, the next file that we open would take its place, and get our output.
void open_standard_descriptors() {
  // Each is opened the wrong way round, so that using it fails as it would have.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(fd, F_GETFD) < 0) ::open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
  }
}

ExitStatus respond_to(std::vector<std::string> words) {
  const auto request = parse_arguments(std::move(words));
  if (!request) return console::refuse({.cause = request.error().message() + " (see nvmebalance --help)"});
  const auto* answer = std::get_if<Answer>(&*request);
  if (answer == nullptr) return carry_out(std::get<Options>(*request));
  if (answer->status == ExitStatus::Done) return console::print(answer->text);
  std::fputs(answer->text.c_str(), stderr);
  return answer->status;
}

}  // namespace
}  // namespace nvmebalance

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): out of memory, and a core is the best report
  nvmebalance::open_standard_descriptors();
  // A closed pipe must be an error, not death between two writes. Unlike SIG_IGN, a handler ends at `run`'s exec.
  std::signal(SIGPIPE, [](int) {});
  return static_cast<int>(nvmebalance::respond_to({argv + (argc > 0 ? 1 : 0), argv + argc}));
}
