#pragma once

#include <functional>
#include <string>

#include "base/time.hpp"
#include "fs/directory_root.hpp"
#include "remedy/steps.hpp"

namespace nvmebalance::remedy {

// Takes steps, and checks the host afresh before and after each. Its record is stored ahead of every write, so a later
// run can go on or undo from wherever this one was killed.
class Runner {
 public:
  struct Patience {
    Duration for_reconnect = std::chrono::seconds{35};  // enough for three attempts at the kernel's usual pace
    std::function<bool()> is_interrupted = [] { return false; };
  };

  // Takes the lock and stores the intent. Fails if another run has the lock, or has changed the record meanwhile.
  [[nodiscard]] static Result<Runner> start(const DirectoryRoot& root, const Steps& steps, Patience patience);

  // After a failure, take no further step.
  [[nodiscard]] Result<void> take(const Step& step);

 private:
  Runner(const DirectoryRoot& root, FileDescriptor lock, RemedyRecord record, Patience patience);

  [[nodiscard]] Result<void> run(const SetParameter& step);
  [[nodiscard]] Result<void> run(const ResetController& step);
  [[nodiscard]] Result<void> run(const SetIopolicy& step);
  [[nodiscard]] Result<void> run(const WriteBootFile& step);
  [[nodiscard]] Result<void> run(const RemoveBootFile& step);

  [[nodiscard]] Result<Controller> check_before(const ResetController& step, const Snapshot& snapshot) const;
  [[nodiscard]] Result<void> wait_until_back(const ResetController& step, const Controller& before) const;
  [[nodiscard]] Result<void> set(const std::string& path, const std::string& value) const;
  [[nodiscard]] Result<void> store() const;

  const DirectoryRoot* root_;
  FileDescriptor lock_;
  RemedyRecord record_;
  Patience patience_;
};

}  // namespace nvmebalance::remedy
