#pragma once

#include "history/guard.hpp"
#include "history/pacing.hpp"
#include "history/reconcile.hpp"

namespace nvmebalance {

struct History {
  JournalState journal;  // reviewed against the snapshot that is being planned
  Pacing pacing;
  Guard guard;
  std::set<IrqId> lingering_bans;  // the operator's, which outlast a restart of irqbalance
};

}  // namespace nvmebalance
