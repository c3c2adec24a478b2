#pragma once

#include <optional>

#include "fs/child_process.hpp"
#include "levers/driver.hpp"

namespace nvmebalance {

using WriteResult = Attempt<std::optional<std::string>>;

// A change that its driver is making in a child process. If this object goes first, the child carries on alone.
class PendingWrite {
 public:
  [[nodiscard]] static Result<PendingWrite> start(const SettingId& id, const Target& target,
                                                  const WriteRequest& request);
  // Also true for the child of a writer that has gone, whose value could land on top of a new one.
  [[nodiscard]] static bool is_under_way(const DirectoryRoot& root, const SettingId& id);

  // What the driver returned, if it has by the deadline. Answers only once.
  [[nodiscard]] std::optional<WriteResult> wait_until(Time deadline);

 private:
  PendingWrite(ChildProcess child, std::string name) : child_{std::move(child)}, name_{std::move(name)} {}

  ChildProcess child_;
  std::string name_;
};

}  // namespace nvmebalance
