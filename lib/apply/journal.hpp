#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/journal_state.hpp"

namespace nvmebalance {

constexpr std::string_view journal_path = "/run/nvmebalance/journal";

struct ParsedJournal {
  JournalState journal;         // every entry that could be read
  std::optional<Error> damage;  // the first fault, and how many there are
};

// One entry on each line, so that damage costs only the lines that it touches. See docs/daemon.md.
[[nodiscard]] std::string format_journal(const JournalState& journal);
// Fails only for a journal of a later version.
[[nodiscard]] Result<ParsedJournal> parse_journal(std::string_view text);

// Set if the journal has lines about kinds of setting that this release lacks.
[[nodiscard]] std::optional<Error> report_unknown_lines(const JournalState& journal);

}  // namespace nvmebalance
