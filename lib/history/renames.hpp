#pragma once

#include "model/journal_state.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Gives the journal's settings the names that they have now. An interface can be renamed, and its vectors' handlers
// with it.
void follow_renames(JournalState& journal, const Snapshot& snapshot);

// Keeps JournalState::interfaces to exactly the interfaces that the journal names.
void note_interfaces(JournalState& journal, const Snapshot& snapshot);

}  // namespace nvmebalance
