#pragma once

#include "levers/file.hpp"

namespace nvmebalance {

// An interrupt vector's mask, in /proc/irq.
class IrqDriver final : public FileDriver {
 public:
  [[nodiscard]] std::string effective(const Target& target) const override;
  [[nodiscard]] bool may_return(const SettingId& id, std::uint64_t incarnation,
                                const Snapshot& snapshot) const override;
  [[nodiscard]] Cause cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                      const Disturbances& disturbances) const override;
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;

 private:
  [[nodiscard]] bool is_same(const Target& target) const override;
  [[nodiscard]] Outcome::Status status_of(const Target& target, const WriteRequest& request, int error) const override;
};

}  // namespace nvmebalance
