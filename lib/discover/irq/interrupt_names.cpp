#include "discover/irq/interrupt_names.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <set>

namespace nvmebalance::reading {
namespace {

constexpr unsigned highest_irq = std::numeric_limits<int>::max();

// "IR-PCI-MSI 524289-edge      nvme0q1, nvme0q0": the words before the first handler vary in number.
InterruptRow parse_description(std::string_view description) {
  const auto pieces = split(description, ",");
  if (pieces.empty()) return {};
  const std::size_t gap = pieces[0].find_last_of(" \t");
  InterruptRow row{.chip = std::string{gap == std::string_view::npos ? "" : trim(pieces[0].substr(0, gap))},
                   .handlers = {pieces.begin(), pieces.end()}};
  row.handlers[0].erase(0, gap + 1);
  return row;
}

}  // namespace

std::map<IrqId, InterruptRow> parse_interrupts(std::string_view text) {
  std::map<IrqId, InterruptRow> rows;
  for (const std::string_view line : split(text, "\n")) {
    const std::size_t colon = line.find(':');
    const auto irq = parse_number<unsigned>(line.substr(0, colon));
    if (!irq || colon == std::string_view::npos) continue;
    const std::size_t past_counts = line.find_first_not_of("0123456789 \t", colon + 1);
    if (past_counts == std::string_view::npos) continue;
    // The chip's name may itself start with a digit.
    const std::size_t start = line.find_last_of(": \t", past_counts - 1) + 1;
    rows[IrqId{*irq}] = parse_description(line.substr(start));
  }
  return rows;
}

std::uint64_t irq_incarnation(const Root& root, IrqId irq) {
  return root.inode_of(fmt::format("/sys/kernel/irq/{}", number(irq)));
}

InterruptNames::InterruptNames(const Root& root) : sysfs_knows_all_{root.is_live() && root.exists("/sys/kernel/irq")} {}

std::vector<IrqId> InterruptNames::irqs_of(DeviceFiles& files, const std::string& function) {
  std::vector<IrqId> irqs;
  if (function.empty()) return irqs;
  for (const unsigned irq : files.numbered(function + "/msi_irqs", "", highest_irq)) irqs.push_back(IrqId{irq});
  if (!irqs.empty()) return irqs;
  if (const auto pin = files.number<unsigned>(function + "/irq"); pin > 0U) irqs.push_back(IrqId{*pin});
  return irqs;
}

const std::vector<IrqId>& InterruptNames::all_irqs(DeviceFiles& files) {
  if (all_) return *all_;
  std::set<IrqId> irqs;
  for (const char* directory : {"/sys/kernel/irq", "/proc/irq"}) {
    for (const unsigned irq : files.numbered(directory, "", highest_irq)) irqs.insert(IrqId{irq});
  }
  for (const auto& [irq, row] : table(files)) irqs.insert(irq);
  return all_.emplace(irqs.begin(), irqs.end());
}

const std::vector<std::string>& InterruptNames::handlers_of(DeviceFiles& files, IrqId irq) {
  const auto [entry, is_new] = handlers_.try_emplace(irq);
  std::vector<std::string>& handlers = entry->second;
  if (!is_new) return handlers;

  const std::string actions = files.text(fmt::format("/sys/kernel/irq/{}/actions", number(irq))).value_or("");
  for (const std::string_view handler : split(actions, ",")) handlers.emplace_back(handler);
  if (!handlers.empty() || sysfs_knows_all_) return handlers;

  const std::string directory = fmt::format("/proc/irq/{}/", number(irq));
  for (const std::string& name : files.names(directory)) {
    if (files.root().status(directory + name).value_or(FileStatus{}).is_directory) handlers.push_back(name);
  }
  if (!handlers.empty()) return handlers;

  if (const auto row = table(files).find(irq); row != table_->end()) handlers = row->second.handlers;
  return handlers;
}

const std::string& InterruptNames::chip_of(DeviceFiles& files, IrqId irq) {
  const auto [entry, is_new] = chips_.try_emplace(irq);
  if (!is_new) return entry->second;
  if (auto chip = files.text(fmt::format("/sys/kernel/irq/{}/chip_name", number(irq)))) {
    entry->second = std::move(*chip);
  } else if (const auto row = table(files).find(irq); row != table_->end()) {
    entry->second = row->second.chip;
  }
  return entry->second;
}

const std::map<IrqId, InterruptRow>& InterruptNames::table(DeviceFiles& files) {
  if (!table_) table_ = parse_interrupts(sysfs_knows_all_ ? "" : files.text("/proc/interrupts").value_or(""));
  return *table_;
}

}  // namespace nvmebalance::reading
