#pragma once

#include "history/evictions.hpp"
#include "history/guard.hpp"
#include "history/pacing.hpp"
#include "history/reconcile.hpp"
#include "history/widenings.hpp"

namespace nvmebalance {

struct History {
  JournalState journal;  // reconciled against the snapshot that is being planned
  Pacing pacing;
  Guard guard;
  Evictions evictions;
  Widenings widenings;
  std::set<std::string> short_of_cpu;  // narrow units, by the latest check
  std::set<IrqId> lingering_bans;      // the operator's, which outlast a restart of irqbalance
  // Held settings that no longer have their effect. They are handed back, so that a later plan writes them afresh.
  std::set<SettingId> lapsed;
};

}  // namespace nvmebalance
