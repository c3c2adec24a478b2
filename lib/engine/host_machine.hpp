#pragma once

#include <optional>

#include "apply/writer.hpp"
#include "engine/machine.hpp"
#include "engine/snapshot_cache.hpp"

namespace nvmebalance {

// The machine behind a root, with every setting that the journal speaks of. `previous` saves work, and speaks for an
// irqbalance that does not answer.
[[nodiscard]] Snapshot read_machine(const Root& root, const JournalState& journal,
                                    const std::vector<std::string>& applications = {}, const Snapshot& previous = {},
                                    std::set<SettingId> blocked = {});

// The live host, or a directory that stands in for it.
class HostMachine final : public Machine {
 public:
  // Without a writer it is a dry run. `root` must outlive it.
  HostMachine(const Root& root, std::optional<Writer> writer) : root_{root}, writer_{std::move(writer)}, cache_{root} {}

  void watch_applications(const std::vector<std::string>& patterns) override { applications_ = patterns; }
  [[nodiscard]] Snapshot read(const Snapshot& previous, Time now) override;
  [[nodiscard]] bool has_changed(Time now, bool check_moves, bool is_under_load) override;
  [[nodiscard]] bool is_settling(Time now) const override { return cache_.is_settling(now); }
  [[nodiscard]] bool needs_polling() const override { return cache_.needs_polling(); }
  [[nodiscard]] const JournalState& journal() const override { return writer_ ? writer_->journal() : others_journal_; }
  [[nodiscard]] Result<void> store(JournalState journal) override;
  [[nodiscard]] bool is_writable() const override { return writer_.has_value(); }
  [[nodiscard]] std::vector<Outcome> write(const Snapshot& snapshot, std::span<const Change> changes) override {
    return writer_.value().apply(snapshot, changes);
  }
  [[nodiscard]] std::vector<Outcome> finished(Time deadline) override {
    return writer_ ? writer_->finished(deadline) : std::vector<Outcome>{};
  }

 private:
  [[nodiscard]] std::string outline_applications() const;

  const Root& root_;
  std::optional<Writer> writer_;
  JournalState others_journal_;  // in a dry run: that of whoever does write
  SnapshotCache cache_;
  std::vector<std::string> applications_;
  std::string applications_outline_;  // from just before the last reading
};

}  // namespace nvmebalance
