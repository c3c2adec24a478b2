#include <unistd.h>

#include <cerrno>

#include "commands/commands.hpp"
#include "commands/locate.hpp"
#include "console.hpp"
#include "topology/this_thread.hpp"

namespace nvmebalance {
namespace {

// Placement is a preference: the command runs even where the kernel refuses it.
void take_placement(const CommandPlacement& placement) {
  const auto attempt = [](const Result<void>& result) {
    if (!result) console::warn({&result.error(), 1});
  };
  if (!placement.cpus.empty()) attempt(this_thread::run_on(placement.cpus));
  if (placement.memory) attempt(this_thread::prefer_memory(*placement.memory));
}

ExitStatus become_program(std::vector<std::string> program) {
  std::vector<char*> arguments(program.size() + 1);
  for (std::size_t index = 0; index < program.size(); ++index) arguments[index] = program[index].data();
  ::execvp(arguments.front(), arguments.data());
  const int cause = errno;
  console::note(system_failure(program.front(), cause).value().message());
  constexpr ExitStatus not_runnable{126}, not_found{127};  // as in a shell
  return cause == ENOENT ? not_found : not_runnable;
}

}  // namespace

ExitStatus run_command(const Options& options) {
  const auto allowed = this_thread::allowed_cpus();
  if (!allowed) return console::fail(allowed.error());
  return with_location(options, [&](const Snapshot& snapshot, const Policy& policy, const Location& location) {
    const CommandPlacement placement = place_near(snapshot.processors, location, *allowed - policy.exclude_cpus);
    if (!placement.remark.empty()) console::note(options.path + ": " + placement.remark);
    take_placement(placement);
    return become_program(options.program);
  });
}

}  // namespace nvmebalance
