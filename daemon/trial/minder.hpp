#pragma once

#include <sys/types.h>

#include "machine/directory_root.hpp"

namespace nvmebalance {

// A second process that restores the host if this one dies while armed.
class Minder {
 public:
  // Before the writer's lock is taken, which it would inherit.
  [[nodiscard]] static Result<Minder> start(const DirectoryRoot& root);
  Minder(Minder&&) = default;
  ~Minder();

  void arm() const;
  void disarm() const;

 private:
  Minder(FileDescriptor line, pid_t process) : line_{std::move(line)}, process_{process} {}

  FileDescriptor line_;
  pid_t process_;
};

}  // namespace nvmebalance
