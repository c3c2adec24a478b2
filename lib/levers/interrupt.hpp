#pragma once

#include "levers/driver.hpp"

namespace nvmebalance {

// What the drivers for a vector and for its thread have in common.

// Whether `handler` is on that IRQ. Numbers are reused.
[[nodiscard]] bool irq_belongs_to(const Root& root, IrqId irq, const std::string& handler);
// The same as a check in a script.
void add_owner_check(const Setting& setting, ShellSteps& steps);

[[nodiscard]] bool are_all_online(const Root& root, std::string_view list);
// A mask, and then its online part if that differs: some kernels show CPUs that they do not take.
[[nodiscard]] std::vector<std::string> masks_to_try(const std::string& list, const Processors& processors);

// The queue that an item such as "q2" names. Null if it has gone, or if its vector now goes by another queue's name.
[[nodiscard]] const Queue* queue_named_by(const SettingId& id, const Snapshot& snapshot);
// A reset makes a controller's vectors anew, and the kernel moves an interrupt off a CPU that goes offline.
[[nodiscard]] Driver::Cause cause_of_new_mask(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                              const Disturbances& disturbances);

}  // namespace nvmebalance
