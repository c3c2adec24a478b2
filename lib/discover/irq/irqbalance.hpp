#pragma once

#include <optional>
#include <set>
#include <string>

#include "base/time.hpp"
#include "fs/root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// By default, irqbalance does not answer for 10 s after a rescan.
constexpr Duration irqbalance_patience = std::chrono::seconds{12};

// Fills in Snapshot::irqbalance and its setting, and adds to Processors::reserved. Of several that run, it is
// `preferred_pid`, or else the youngest.
void read_irqbalance(const Root& root, int preferred_pid, Snapshot& snapshot);

// While irqbalance gives no list, being unresponsive or restarting, the CPUs that it last said were banned stay
// reserved.
void keep_banned_cpus(const Irqbalance& before, Snapshot& snapshot);

// The process ids that socket files are named after. Cheap enough for every pass, and changes with each restart.
[[nodiscard]] std::set<int> irqbalance_sockets(const Root& root);

struct IrqbalanceSetup {
  std::set<IrqId> banned_irqs;
  CpuSet banned_cpus;
};

[[nodiscard]] Result<IrqbalanceSetup> parse_irqbalance_setup(std::string_view reply);

// The error's code is `timed_out` if irqbalance is there, but does not start to listen within `patience`.
[[nodiscard]] Result<IrqbalanceSetup> ask_irqbalance(const Root& root, int pid, Duration patience);
// Replaces its whole list. There is no reply: ask to see whether it worked.
[[nodiscard]] Result<void> send_bans(const Root& root, int pid, const std::set<IrqId>& irqs);

}  // namespace nvmebalance
