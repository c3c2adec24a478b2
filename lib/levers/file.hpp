#pragma once

#include "levers/driver.hpp"

namespace nvmebalance {

// A file in sysfs or procfs.
class FileDriver : public Driver {
 public:
  [[nodiscard]] Attempt<std::optional<std::string>> change(const Target& target,
                                                           const WriteRequest& request) const override;
  [[nodiscard]] std::string name(const Setting& setting) const override { return setting.path.value(); }
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;

 protected:
  // Whether the path still leads to the thing that the snapshot saw. Names and numbers are reused.
  [[nodiscard]] virtual bool is_same(const Target& target) const;
  // For an error from write(2) that no general rule explains.
  [[nodiscard]] virtual Outcome::Status status_of(const Target& /*target*/, const WriteRequest& /*request*/,
                                                  int /*error*/) const {
    return Outcome::Status::Failed;
  }

 private:
  [[nodiscard]] tl::unexpected<WriteError> failure_of(const Target& target, int error, Outcome::Status otherwise) const;
};

// The script's line that writes the first of `values` that the kernel takes.
[[nodiscard]] std::string put_command(const Change& change, const std::vector<std::string>& values);

}  // namespace nvmebalance
