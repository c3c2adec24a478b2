#pragma once

#include "levers/file.hpp"

namespace nvmebalance {

// A queue's file of our kernel module: the CPU of a managed vector, or of a bound nvme_tcp worker.
class ModuleDriver final : public FileDriver {
 public:
  [[nodiscard]] Attempt<std::optional<std::string>> change(const Target& target,
                                                           const WriteRequest& request) const override;
  [[nodiscard]] Cause cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                      const Disturbances& disturbances) const override;
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;

 protected:
  [[nodiscard]] bool is_same(const Target& target) const override;
  [[nodiscard]] Outcome::Status status_of(const Target& target, const WriteRequest& request, int error) const override;
};

}  // namespace nvmebalance
