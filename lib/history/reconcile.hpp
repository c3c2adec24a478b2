#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/snapshot.hpp"

namespace nvmebalance {

// A setting that we have changed and must hand back.
struct JournalEntry {
  std::string original;
  std::string written;
  std::uint64_t incarnation = 0;
  std::string reason;                   // of the latest write: "follow-submitters"
  std::optional<std::string> intended;  // a write was begun, and not seen to end
  bool exposed = false;                 // when we last looked, irqbalance or its driver was free to move it
  unsigned overruled = 0;               // outside changes since a ban last covered it

  bool operator==(const JournalEntry&) const = default;
};

// What must survive a crash. The journal is its form on disk.
struct JournalState {
  std::map<SettingId, JournalEntry> held;
  std::set<SettingId> refused;  // the kernel said no, which holds for this boot
  std::set<SettingId> yielded;  // somebody changed it after us, so it is theirs until the next reload

  // For ReadOptions::held.
  [[nodiscard]] std::set<SettingId> settings() const;
  bool operator==(const JournalState&) const = default;
};

// What happened since the last review that changes values without being anybody's tuning.
struct Disturbances {
  CpuSet hotplugged;            // went offline, even if they are back
  std::set<std::string> reset;  // controller keys
  bool is_complete = false;     // somebody listened all the while, and lost no event
};

struct Reconciliation {
  JournalState journal;
  std::vector<SettingId> newly_yielded;
};

// On any interface, since one table serves them all.
[[nodiscard]] bool others_use_rfs(const Snapshot& snapshot, const JournalState& journal);

// Brings the ledger in line with the machine. Afterwards each holding whose setting can be read has that value as
// `written`. The others belong to a device that is there but cannot be touched just now.
[[nodiscard]] Reconciliation reconcile(JournalState journal, const Snapshot& snapshot,
                                       const Disturbances& disturbances = {});

}  // namespace nvmebalance
