#pragma once

#include <functional>
#include <optional>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/time.hpp"

namespace nvmebalance {

// A write in a child process. A thread would not do: while one sleeps uninterruptibly, its process cannot exit.
// If this object goes first, the child carries on alone.
class BackgroundWrite {
 public:
  // `write` returns an errno value or 0. It runs with no descriptor open but `file`, and must not allocate.
  [[nodiscard]] static Result<BackgroundWrite> start(std::optional<int> file, const std::function<int()>& write);

  // What `write` returned, if it has by the deadline; ECHILD if the child died without saying. Answers only once.
  [[nodiscard]] std::optional<int> wait_until(Time deadline);

 private:
  BackgroundWrite(pid_t child, FileDescriptor answer) : child_{child}, answer_{std::move(answer)} {}

  pid_t child_;
  FileDescriptor answer_;
};

}  // namespace nvmebalance
