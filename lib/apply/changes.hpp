#pragma once

#include <string>
#include <vector>

#include "model/change.hpp"
#include "model/journal_state.hpp"

// What to write, worked out without touching the machine.
namespace nvmebalance {

// The changes that hand back all that the journal holds.
[[nodiscard]] std::vector<Change> hand_backs(const JournalState& journal, const Snapshot& snapshot);

// WriteRequest::values for a change. A new set of CPUs names online ones only. An original goes back as it was, with
// its online part as the second choice.
[[nodiscard]] std::vector<std::string> values_for(const Change& change, const Processors& processors);

}  // namespace nvmebalance
