#pragma once

#include <map>
#include <optional>
#include <string>

#include "fs/child_process.hpp"
#include "fs/root.hpp"

namespace nvmebalance {

// Makes calls in a child process, and waits only briefly for each. One child serves all calls that return. One whose
// call does not is set aside until it does, and meanwhile calls under the same key fail at once.
class DeadlineCaller {
 public:
  // `top` is the one descriptor that `root` needs.
  [[nodiscard]] Result<std::string> call(const Root& root, const FileDescriptor& top, const std::string& key,
                                         Root::Call function, const std::string& argument);

 private:
  std::optional<ChildProcess> idle_;
  std::map<std::string, ChildProcess> stuck_;
  Time last_stuck_at_;  // when the latest call timed out
};

}  // namespace nvmebalance
