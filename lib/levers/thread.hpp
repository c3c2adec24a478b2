#pragma once

#include "levers/driver.hpp"

namespace nvmebalance {

// The CPUs that an interrupt's thread may run on.
class ThreadDriver final : public Driver {
 public:
  [[nodiscard]] Attempt<std::optional<std::string>> change(const Target& target,
                                                           const WriteRequest& request) const override;
  [[nodiscard]] std::string name(const Setting& setting) const override;
  [[nodiscard]] std::string_view refusal() const override { return "the thread may not be moved"; }
  [[nodiscard]] Cause cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                      const Disturbances& disturbances) const override;
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;
};

}  // namespace nvmebalance
