#pragma once

#include "levers/driver.hpp"

namespace nvmebalance {

// irqbalance's list of banned IRQs, over its socket. The setting's incarnation is irqbalance's process id.
class IrqbalanceDriver final : public Driver {
 public:
  [[nodiscard]] Attempt<std::optional<std::string>> change(const Target& target,
                                                           const WriteRequest& request) const override;
  [[nodiscard]] std::string name(const Setting& /*setting*/) const override { return "irqbalance"; }
  [[nodiscard]] bool may_return(const SettingId& id, std::uint64_t incarnation,
                                const Snapshot& snapshot) const override;
  [[nodiscard]] ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const override;
};

}  // namespace nvmebalance
