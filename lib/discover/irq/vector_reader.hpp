#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// Reads where vectors and their threads may run, and tells which vectors the kernel manages.
class VectorReader {
 public:
  VectorReader(const Root& root, const Kernel& kernel);

  // `never_managed` says that the device's driver is known to leave this vector unmanaged.
  [[nodiscard]] Vector read(DeviceFiles& files, IrqId irq, const SettingId& id, const std::string& owner,
                            bool never_managed);
  // The thread of an nvme handler, if it has one that can be moved.
  [[nodiscard]] std::optional<SettingId> read_thread(DeviceFiles& files, IrqId irq, const SettingId& id,
                                                     const std::string& owner);
  // Call last. If this kernel has shown that it makes the files of managed vectors read-only, the rest are writable.
  // It also notes whether IRQ threads can move.
  void infer_unmanaged(Snapshot& snapshot) const;

 private:
  struct Thread {
    int id = 0;
    std::string handler;  // older kernels cut it short
  };
  [[nodiscard]] std::multimap<IrqId, Thread> find_threads(DeviceFiles& files) const;

  const Kernel& kernel_;
  bool has_debug_files_;
  bool shows_read_only_;
  bool threads_are_fixed_;  // by the kernel's version, until a thread's own flags tell
  std::optional<std::multimap<IrqId, Thread>> threads_;
};

}  // namespace nvmebalance::reading
