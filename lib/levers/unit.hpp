#pragma once

#include "levers/driver.hpp"

namespace nvmebalance {

// A systemd unit's AllowedCPUs=, at run time. An empty value leaves it all CPUs.
class UnitDriver final : public Driver {
 public:
  [[nodiscard]] Attempt<std::optional<std::string>> change(const Target& target,
                                                           const WriteRequest& request) const override;
  void let_go(const Root& root, const SettingId& id) const override;
  [[nodiscard]] std::string_view refusal() const override { return "somebody has set its CPUs"; }
  [[nodiscard]] bool is_refused_when_managed() const override { return false; }
  [[nodiscard]] std::string name(const Setting& setting) const override { return setting.owner; }
  [[nodiscard]] Cause cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                      const Disturbances& disturbances) const override;
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;
};

}  // namespace nvmebalance
