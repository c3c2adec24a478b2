#include "console.hpp"

#include <cerrno>
#include <cstdio>

#include "base/text.hpp"

namespace nvmebalance::console {

ExitStatus print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return ExitStatus::Done;
  }
  // A reader such as `head` that has seen enough needs no message.
  if (errno == EPIPE) return ExitStatus::Failed;
  return fail(system_failure("standard output", errno).value());
}

void note(std::string_view text) { std::fprintf(stderr, "nvmebalance: %s\n", printable(text).c_str()); }

void warn(std::span<const Error> warnings) {
  for (const Error& warning : warnings) note("warning: " + warning.message());
}

ExitStatus fail(const Error& error) {
  note(error.message());
  return ExitStatus::Failed;
}

ExitStatus refuse(const Error& error) {
  note(error.message());
  return ExitStatus::BadUsage;
}

}  // namespace nvmebalance::console
