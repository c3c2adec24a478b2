#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fs/root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

struct ReadOptions {
  // Read these even if nothing leads to them any more, such as the NIC of a controller that has gone.
  std::set<SettingId> held;
  // JournalState::interfaces, by which those NICs are found if they have been renamed.
  std::map<std::string, std::uint64_t> interfaces;
  // Leave these out: a write to them is stuck in the kernel, and a read would wait behind it.
  std::set<SettingId> blocked;
  // Globs on the names of the systemd units to read.
  std::vector<std::string> applications;
  // If several run, as when somebody starts one by hand, keep to this one.
  int irqbalance_pid = 0;
  // From the last snapshot. Its cores, caches and packages are kept for as long as the same CPUs are online.
  std::optional<Processors> earlier;
  // Read those through the root even on the live host, not with hwloc, so that a capture sees the files.
  bool topology_from_files = false;
};

// Never fails as a whole: what cannot be read costs at most its device, and leaves a warning.
[[nodiscard]] Snapshot read_snapshot(const Root& root, const ReadOptions& options = {});

}  // namespace nvmebalance
