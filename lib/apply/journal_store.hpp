#pragma once

#include <optional>
#include <vector>

#include "levers/system_calls.hpp"
#include "model/journal_state.hpp"

namespace nvmebalance {

// The journal as it stands, for commands that write nothing. Needs no privilege; a missing journal is empty.
[[nodiscard]] JournalState read_journal(const Root& root, std::vector<Error>& warnings);

// The journal's folder, held by one process at a time.
class JournalStore {
 public:
  // `root` and `system` must outlive it.
  [[nodiscard]] static Result<JournalStore> lock(const DirectoryRoot& root, SystemCalls& system);

  // Keeps a damaged journal aside, with a warning.
  [[nodiscard]] Result<JournalState> load(std::vector<Error>& warnings);
  // All or nothing, and nothing at all if the file already says the same.
  [[nodiscard]] Result<void> save(const JournalState& journal);
  // Somebody has deleted the journal or the lock. The next save makes them again.
  [[nodiscard]] bool is_lost() const;

 private:
  JournalStore(const DirectoryRoot& root, SystemCalls& system, FileDescriptor directory, FileDescriptor lock)
      : root_{&root}, system_{&system}, directory_{std::move(directory)}, lock_{std::move(lock)} {}

  [[nodiscard]] bool is_lock_lost() const;
  [[nodiscard]] int replace(std::string_view text);

  const DirectoryRoot* root_;
  SystemCalls* system_;
  FileDescriptor directory_, lock_;
  std::optional<JournalState> saved_;
};

}  // namespace nvmebalance
