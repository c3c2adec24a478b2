#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "apply/background_write.hpp"
#include "apply/journal_store.hpp"
#include "apply/lever.hpp"
#include "fs/directory_root.hpp"
#include "model/change.hpp"

namespace nvmebalance {

// The journal as it stands, for commands that write nothing. Needs no privilege; a missing journal is empty.
[[nodiscard]] JournalState read_journal(const Root& root, std::vector<Error>& warnings);

// The only code that changes the machine: compare, journal, write, read back.
class Writer {
 public:
  // Takes the lock that admits one writer, and adopts the journal. `root` must outlive the writer.
  // If another has the lock, the error's code is `device_or_resource_busy`.
  [[nodiscard]] static Result<Writer> open(const DirectoryRoot& root, std::vector<Error>& warnings,
                                           std::shared_ptr<SystemCalls> system = std::make_shared<SystemCalls>());

  [[nodiscard]] const JournalState& journal() const { return journal_; }
  // Stores a reviewed ledger, if it differs. It is in use even if that fails.
  [[nodiscard]] Result<void> adopt(JournalState journal);
  // For ReadOptions::blocked. Writes that have returned go into the ledger, so call this first.
  [[nodiscard]] std::set<SettingId> blocked();
  // How the writes that were reported as Blocked have ended, each once.
  [[nodiscard]] std::vector<Outcome> finished();

  // One outcome for each change. A change whose reason is HandBack ends its holding.
  [[nodiscard]] std::vector<Outcome> apply(const Snapshot& snapshot, std::span<const Change> changes);
  // Hands back all that is still ours. The ledger must have been reviewed against this snapshot.
  // Waits out one interval of an irqbalance that is deaf. What was yielded stays so, for the next writer.
  [[nodiscard]] std::vector<Outcome> restore(const Snapshot& snapshot);
  [[nodiscard]] Result<void> forget_yields();

 private:
  struct Job {
    Outcome outcome;
    std::optional<JournalEntry> before;
    std::optional<Lever> lever;  // until the job ends
    std::optional<BackgroundWrite> background;
    bool alters_value = true;
  };

  Writer(const DirectoryRoot& root, std::shared_ptr<SystemCalls> system, JournalStore store, JournalState journal);

  [[nodiscard]] Attempt<void> admit(const Snapshot& snapshot, const Change& change) const;
  void intend(const Snapshot& snapshot, Job& job);
  void run(const Snapshot& snapshot, std::span<Job> jobs);
  void start(const Snapshot& snapshot, Job& job);
  [[nodiscard]] bool await(Job& job, Time deadline);
  void read_back(Job& job);
  void abandon(Job& job, const WriteError& write_error);
  void save_results();
  [[nodiscard]] std::optional<Outcome> withdraw_bans(const SettingId& id, const Snapshot& snapshot);

  const DirectoryRoot* root_;
  std::shared_ptr<SystemCalls> system_;
  JournalStore store_;
  JournalState journal_;
  std::map<SettingId, Job> stuck_;
  std::vector<Outcome> finished_;
};

}  // namespace nvmebalance
