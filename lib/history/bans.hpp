#pragma once

#include <set>
#include <string>

#include "history/reconcile.hpp"

namespace nvmebalance {

// irqbalance keeps one list of banned IRQs, which we share with the operator. In our holding of that list,
// `original` is their part and `written` is the whole.
struct Bans {
  std::set<IrqId> ours, theirs;
  // False if irqbalance runs and has not told us its list: any vector may then be one that the operator has banned.
  bool known = true;
};

// While irqbalance is deaf, this is the list as the ledger last saw it.
[[nodiscard]] Bans split_bans(const Snapshot& snapshot, const JournalState& journal);

// The process id of that irqbalance.
[[nodiscard]] std::optional<int> holder_of_our_bans(const JournalState& journal);

// Our holding of the list, given what it now reads; none if no ban in it is ours.
[[nodiscard]] std::optional<JournalEntry> reconcile_bans(JournalEntry holding, const std::string& present);

// The IRQs that irqbalance is known to leave alone, by a ledger that is at least as recent as the snapshot.
[[nodiscard]] std::set<IrqId> bans_in_force(const Snapshot& snapshot, const JournalState& journal);
// Those, and the ones that it has been sent and has not confirmed yet.
[[nodiscard]] std::set<IrqId> bans_sent(const Snapshot& snapshot, const JournalState& journal);
[[nodiscard]] bool irqbalance_may_move(const SettingId& id, const Snapshot& snapshot, const std::set<IrqId>& in_force);

// Whether irqbalance would read the whole of a command that bans these.
[[nodiscard]] bool fits_one_command(const std::set<IrqId>& irqs);

}  // namespace nvmebalance
