#pragma once

#include <optional>
#include <set>
#include <string>

#include "model/journal_state.hpp"

namespace nvmebalance {

// For a kind whose undo is Undo::SharedList. In our journal entry, `original` is the other users' part of the list and
// `written` is the whole.
struct SharedList {
  std::set<IrqId> ours, theirs;
};

[[nodiscard]] SharedList divide_list(const JournalEntry& entry, std::string_view present);

// Our entry, given what the list now reads; none if nothing in it is ours.
[[nodiscard]] std::optional<JournalEntry> reconcile_list(JournalEntry entry, const std::string& present);

}  // namespace nvmebalance
