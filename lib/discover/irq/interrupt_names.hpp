#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "discover/device_files.hpp"

namespace nvmebalance::reading {

struct InterruptRow {
  std::string chip;  // with the words that follow it, such as the trigger type
  std::vector<std::string> handlers;
};

// The text of /proc/interrupts.
[[nodiscard]] std::map<IrqId, InterruptRow> parse_interrupts(std::string_view text);

// The inode of the IRQ's directory, which is new each time that the number is given out; 0 if it has none.
[[nodiscard]] std::uint64_t irq_incarnation(const Root& root, IrqId irq);

// Which handlers are on which IRQ. Each answer is read once, from the cheapest source that the root has.
class InterruptNames {
 public:
  explicit InterruptNames(const Root& root);

  // Those that sysfs gives to a PCI function.
  [[nodiscard]] static std::vector<IrqId> irqs_of(DeviceFiles& files, const std::string& function);
  // For a device whose IRQs can be found only by their handlers' names.
  [[nodiscard]] const std::vector<IrqId>& all_irqs(DeviceFiles& files);
  [[nodiscard]] const std::vector<std::string>& handlers_of(DeviceFiles& files, IrqId irq);
  [[nodiscard]] const std::string& chip_of(DeviceFiles& files, IrqId irq);

 private:
  [[nodiscard]] const std::map<IrqId, InterruptRow>& table(DeviceFiles& files);

  bool sysfs_knows_all_;  // so /proc/interrupts, which can run to megabytes, is never read
  std::optional<std::map<IrqId, InterruptRow>> table_;
  std::optional<std::vector<IrqId>> all_;
  std::map<IrqId, std::vector<std::string>> handlers_;
  std::map<IrqId, std::string> chips_;
};

}  // namespace nvmebalance::reading
