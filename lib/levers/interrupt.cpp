#include "levers/interrupt.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view script_for_irqs = R"sh(
# owns IRQ HANDLER
owns() {
  local actions=$root/sys/kernel/irq/$1/actions
  [[ -d $root/proc/irq/$1/$2 || (-r $actions && ,$(<"$actions"), == *,"$2",*) ]] ||
    problem "IRQ $1 does not belong to $2"
}
)sh";

bool lists_handler(std::string_view handlers, std::string_view separators, std::string_view owner) {
  const auto names = split(handlers, separators);
  return std::ranges::find(names, owner) != names.end();
}

bool hotplug_explains(const CpuSet& written, const CpuSet& present, const CpuSet& online,
                      const Disturbances& disturbances) {
  const CpuSet steady = online - disturbances.hotplugged;
  if (!written.intersects(steady)) return true;
  if (!steady.covers(written) && (present & steady) == (written & steady)) return true;
  if (disturbances.is_complete) return false;
  // Even if nobody saw our CPU go, the kernel leaves its mark: a mask of all the others.
  return written.size() == 1 && present.size() > 1 && !present.intersects(written) && present.covers(steady - written);
}

}  // namespace

bool irq_belongs_to(const Root& root, IrqId irq, const std::string& handler) {
  if (const auto actions = root.read(fmt::format("/sys/kernel/irq/{}/actions", number(irq)))) {
    return lists_handler(*actions, ",", handler);
  }
  // A kernel without CONFIG_SPARSE_IRQ has no such file.
  if (root.exists(fmt::format("/proc/irq/{}/{}", number(irq), handler))) return true;
  const std::string table = root.read("/proc/interrupts").value_or("");
  const std::string label = fmt::format("{}:", number(irq));
  return std::ranges::any_of(split(table, "\n"), [&](std::string_view row) {
    return row.starts_with(label) && lists_handler(row, ", ", handler);
  });
}

void add_owner_check(const Setting& setting, ShellSteps& steps) {
  steps.functions.push_back(script_for_irqs);
  steps.checks.insert(steps.checks.begin(),
                      fmt::format("owns {} {}", number(setting.irq.value()), shell_word(setting.owner)));
}

bool are_all_online(const Root& root, std::string_view list) {
  const auto online = root.read("/sys/devices/system/cpu/online").and_then(CpuSet::parse_list);
  const auto cpus = CpuSet::parse_list(list);
  return online && cpus && online->covers(*cpus);
}

std::vector<std::string> masks_to_try(const std::string& list, const Processors& processors) {
  const CpuSet usable = CpuSet::list_or_empty(list) & processors.online;
  if (usable.empty() || usable.list() == list) return {list};
  return {list, usable.list()};
}

const Queue* queue_named_by(const SettingId& id, const Snapshot& snapshot) {
  const Controller* controller = snapshot.controller_of(id);
  if (controller == nullptr) return nullptr;
  for (const Queue& queue : controller->queues) {
    if (number_after(id.item, "q") != number(queue.id)) continue;
    return !queue.vector || !queue.vector->affinity || queue.vector->affinity->item == id.item ? &queue : nullptr;
  }
  return nullptr;
}

Driver::Cause cause_of_new_mask(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                const Disturbances& disturbances) {
  if (disturbances.reset.contains(id.device)) return Driver::Cause::Reset;
  const bool is_hotplug = hotplug_explains(CpuSet::list_or_empty(entry.written), snapshot.settings.at(id).cpus(),
                                           snapshot.processors.online, disturbances);
  return is_hotplug ? Driver::Cause::Kernel : Driver::Cause::Somebody;
}

}  // namespace nvmebalance
