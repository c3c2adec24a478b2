#pragma once

#include <vector>

#include "apply/system_calls.hpp"
#include "history/reconcile.hpp"

namespace nvmebalance {

// The journal's folder, held by one process at a time.
class JournalStore {
 public:
  [[nodiscard]] static Result<JournalStore> lock(const DirectoryRoot& root, SystemCalls& system);

  // Keeps a damaged journal aside, with a warning.
  [[nodiscard]] Result<JournalState> load(const Root& root, std::vector<Error>& warnings);
  // All or nothing, and nothing at all if the journal already says the same.
  [[nodiscard]] Result<void> save(const JournalState& journal);

 private:
  JournalStore(FileDescriptor directory, FileDescriptor lock, SystemCalls& system)
      : directory_{std::move(directory)}, lock_{std::move(lock)}, system_{&system} {}

  [[nodiscard]] int replace(std::string_view text);

  FileDescriptor directory_, lock_;
  SystemCalls* system_;
  std::optional<JournalState> saved_;
};

}  // namespace nvmebalance
