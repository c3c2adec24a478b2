#pragma once

#include "discover/device_files.hpp"
#include "discover/kernel.hpp"

namespace nvmebalance::reading {

// Adds the files of our kernel module, and what they prove about vectors and workers, to the snapshot's queues.
void read_module(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot);

// Changes when the module is loaded anew, and when a reset makes the queue's vector anew.
[[nodiscard]] std::uint64_t module_incarnation(const Root& root, const std::string& path, std::optional<IrqId> irq);

// Whether a file's text says that the module cannot look at the queue just now.
[[nodiscard]] bool says_down(std::string_view text);

// Whether the module supports an interrupt chip of this name. It checks the chips below that one as well.
[[nodiscard]] bool module_knows_chip(std::string_view chip);

}  // namespace nvmebalance::reading
