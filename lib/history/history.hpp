#pragma once

#include "history/evictions.hpp"
#include "history/guard.hpp"
#include "history/pacing.hpp"
#include "history/reconcile.hpp"

namespace nvmebalance {

struct History {
  JournalState journal;  // reconciled against the snapshot that is being planned
  Pacing pacing;
  Guard guard;
  Evictions evictions;
  std::set<IrqId> lingering_bans;  // the operator's, which outlast a restart of irqbalance
  // Held settings that no longer have their effect. They are handed back, so that a later plan writes them afresh.
  std::set<SettingId> lapsed;
};

}  // namespace nvmebalance
