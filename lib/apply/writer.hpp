#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>
#include <vector>

#include "apply/journal_store.hpp"
#include "apply/pending_write.hpp"

namespace nvmebalance {

// The only code that changes the machine: it journals each change, has its driver make it, and records the result.
class Writer {
 public:
  // Takes the lock that admits one writer, and adopts the journal. `root` must outlive the writer.
  // If another has the lock, the error's code is `device_or_resource_busy`.
  [[nodiscard]] static Result<Writer> open(const DirectoryRoot& root, std::vector<Error>& warnings,
                                           std::shared_ptr<SystemCalls> system = std::make_shared<SystemCalls>());

  [[nodiscard]] const JournalState& journal() const { return journal_; }
  [[nodiscard]] bool is_journal_lost() const { return store_.is_lost(); }
  // Stores a reconciled journal. It is in use even if that fails.
  [[nodiscard]] Result<void> adopt(JournalState journal);

  // One outcome for each change, in the same order. The journal must have been reconciled with this snapshot.
  // A change whose reason is HandBack ends its entry.
  [[nodiscard]] std::vector<Outcome> apply(const Snapshot& snapshot, std::span<const Change> changes);

  // How writes that were reported as Blocked have ended, each once. Waits for the rest until the deadline.
  [[nodiscard]] std::vector<Outcome> finished(Time deadline = {});
  // Those that `finished` has not reported yet, for ReadOptions::blocked.
  [[nodiscard]] std::set<SettingId> blocked() const;

 private:
  struct Job {
    Outcome outcome;
    bool ends_entry = false;
    std::optional<WriteRequest> request;  // from when the intent is in the journal until the job ends
    std::optional<JournalEntry> before;   // for if the write fails
    std::optional<PendingWrite> pending;
  };

  Writer(const DirectoryRoot& root, std::shared_ptr<SystemCalls> system, JournalStore store, JournalState journal);

  [[nodiscard]] Target target_of(const SettingId& id, const Snapshot& snapshot) const;
  void narrow_before_hand_back(const Snapshot& snapshot, std::vector<Job>& jobs);
  void carry_out(const Snapshot& snapshot, std::span<Job> jobs);
  [[nodiscard]] Attempt<void> admit(const Snapshot& snapshot, const Change& change) const;
  void intend(const Snapshot& snapshot, Job& job);
  void run(const Snapshot& snapshot, std::span<Job> jobs);
  [[nodiscard]] Attempt<void> check_prerequisites(const Change& change, std::span<const Job> jobs) const;
  void start(const Snapshot& snapshot, Job& job);
  [[nodiscard]] bool await(Job& job, Time deadline);
  void record(Job& job, const WriteResult& result);
  void record_failure(Job& job, const WriteError& error);

  const DirectoryRoot* root_;
  std::shared_ptr<SystemCalls> system_;
  JournalStore store_;
  JournalState journal_;
  std::map<SettingId, Job> stuck_;
};

}  // namespace nvmebalance
