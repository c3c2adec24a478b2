#pragma once

#include <sys/types.h>

#include "fs/directory_root.hpp"

namespace nvmebalance {

// A second process that restores the host if this one dies while armed.
class RestoreWatchdog {
 public:
  // Call before taking the writer's lock, which the second process would otherwise inherit.
  [[nodiscard]] static Result<RestoreWatchdog> start(const DirectoryRoot& root);
  RestoreWatchdog(RestoreWatchdog&&) = default;
  ~RestoreWatchdog();

  void arm() const;
  void disarm() const;

 private:
  RestoreWatchdog(FileDescriptor line, pid_t process) : line_{std::move(line)}, process_{process} {}

  FileDescriptor line_;
  pid_t process_;
};

}  // namespace nvmebalance
