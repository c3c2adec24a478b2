#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/ids.hpp"

namespace nvmebalance {

constexpr std::size_t irqbalance_command_limit = 500;

// None if irqbalance would cut the command short, and so ban a wrong number.
[[nodiscard]] std::optional<std::string> ban_command(const std::set<IrqId>& irqs);

// Kernel-style lists, "30,41-42". IRQ numbers go higher than a CpuSet does.
[[nodiscard]] std::string irq_list(const std::set<IrqId>& irqs);
[[nodiscard]] std::optional<std::set<IrqId>> parse_irq_list(std::string_view text);
// For text that was checked when it was read.
[[nodiscard]] inline std::set<IrqId> irqs_in(std::string_view list) {
  return parse_irq_list(list).value_or(std::set<IrqId>{});
}

}  // namespace nvmebalance
