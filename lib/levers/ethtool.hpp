#pragma once

#include "levers/driver.hpp"

namespace nvmebalance {

// A NIC's ntuple rule for one flow, or its RSS table. A rule is known by its flow and not by its location, so it is
// found again after a crash, whoever chose where it went. Unless the root is live, only the tree's file changes.
class EthtoolDriver final : public Driver {
 public:
  [[nodiscard]] Attempt<std::optional<std::string>> change(const Target& target,
                                                           const WriteRequest& request) const override;
  [[nodiscard]] std::string name(const Setting& setting) const override { return setting.owner; }
  [[nodiscard]] std::string_view refusal() const override { return "the NIC does not take it"; }
  [[nodiscard]] bool is_refused_when_managed() const override { return false; }
  [[nodiscard]] Cause cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                      const Disturbances& disturbances) const override;
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;
};

}  // namespace nvmebalance
