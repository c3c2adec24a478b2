#pragma once

#include <vector>

#include "model/journal_state.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

struct Reconciliation {
  JournalState journal;
  std::vector<SettingId> newly_yielded;
};

// Brings the journal in line with the machine. Each entry takes the first row that fits:
//
//   State        The setting...                                             The entry is...
//   Unknown      cannot be read, or its device is out of reach              kept as it is
//   Absent       has gone, or was made anew                                 dropped
//   Landed       has the value of a write that was not seen to end          kept, with that write finished (1)
//   Unwritten    has our last value, and the unfinished write cannot land   kept, with that write forgotten (1)
//   Ours         has our last value                                         kept as it is
//   Reset        has another value, after its controller was reset          dropped
//   Displaced    has another value, which the kernel or a driver explains   kept, with the new value as `written`
//   Overruled    has another value, which irqbalance may have written       the same, but yielded at the third time (2)
//   Tuned        has another value                                          yielded
//
//   (1) or dropped, if that leaves the original in place
//   (2) unless a ban has been sent since
//
// A list that others add to as well is never yielded: its entry lasts for as long as any member is ours. A setting that
// somebody else's settings have come to rely on is yielded, since handing it back would break theirs.
[[nodiscard]] Reconciliation reconcile(JournalState journal, const Snapshot& snapshot,
                                       const Disturbances& disturbances = {});

// Whether a setting that we do not hold relies on this one's value.
[[nodiscard]] bool is_relied_on_by_others(const SettingId& id, const Snapshot& snapshot, const JournalState& journal);

}  // namespace nvmebalance
