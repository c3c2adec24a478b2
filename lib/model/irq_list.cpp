#include "model/irq_list.hpp"

#include <fmt/format.h>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr std::size_t longest_irq_list = 1U << 16;

}  // namespace

std::optional<std::string> ban_command(const std::set<IrqId>& irqs) {
  std::string command = irqs.empty() ? "settings ban irqs NONE" : "settings ban irqs";
  for (const IrqId irq : irqs) command += fmt::format(" {}", number(irq));
  // Older versions do not end their copy of the numbers, and read on into whatever the heap holds.
  if (!irqs.empty()) command += '\0';
  if (command.size() >= irqbalance_command_limit) return std::nullopt;
  return command;
}

std::string irq_list(const std::set<IrqId>& irqs) { return range_list(irqs); }

std::optional<std::set<IrqId>> parse_irq_list(std::string_view text) {
  std::set<IrqId> irqs;
  std::size_t count = 0;
  for (const auto range : split(text, ",")) {
    const auto dash = range.find('-');
    const auto first = parse_number<unsigned>(range.substr(0, dash));
    const auto last = dash == std::string_view::npos ? first : parse_number<unsigned>(range.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    count += std::size_t{*last - *first} + 1;
    if (count > longest_irq_list) return std::nullopt;
    for (unsigned offset = 0; offset <= *last - *first; ++offset) irqs.insert(IrqId{*first + offset});
  }
  return irqs;
}

}  // namespace nvmebalance
