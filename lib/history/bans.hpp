#pragma once

#include <optional>
#include <set>

#include "model/journal_state.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// irqbalance keeps one list of banned IRQs, which we share with the operator.
struct Bans {
  std::set<IrqId> ours, theirs;
  // False if irqbalance runs and has not told us its list: any vector may then be one that the operator has banned.
  bool known = true;
};

// While irqbalance does not answer, this is the list as the journal last saw it.
[[nodiscard]] Bans split_bans(const Snapshot& snapshot, const JournalState& journal);

// The process id of the irqbalance that we have sent bans to.
[[nodiscard]] std::optional<int> holder_of_our_bans(const JournalState& journal);

// Whether irqbalance would read the whole of a command that bans these.
[[nodiscard]] bool fits_one_command(const std::set<IrqId>& irqs);

// Tells which settings another program may change as a matter of course, so that a new value is nobody's tuning.
class Exposure {
 public:
  // The journal must be at least as recent as the snapshot, and the snapshot must outlive this.
  Exposure(const Snapshot& snapshot, const JournalState& journal);

  [[nodiscard]] bool is_exposed(const SettingId& id) const { return is_unbanned(id, in_force_); }
  // The same once the bans that have been sent are confirmed.
  [[nodiscard]] bool stays_exposed(const SettingId& id) const { return is_unbanned(id, sent_); }

 private:
  [[nodiscard]] bool is_unbanned(const SettingId& id, const std::set<IrqId>& bans) const;

  const Snapshot* snapshot_;
  std::set<IrqId> in_force_, sent_;
};

}  // namespace nvmebalance
