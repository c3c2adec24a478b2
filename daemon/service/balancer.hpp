#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "apply/writer.hpp"
#include "engine/machine_event.hpp"
#include "engine/sampling_scheduler.hpp"
#include "engine/snapshot_cache.hpp"
#include "report/metrics.hpp"
#include "report/status.hpp"
#include "service/event_log.hpp"

namespace nvmebalance {

// The daemon without its event loop or a clock: observe, plan, write.
class Balancer {
 public:
  // Without a writer it is a dry run. It needs a policy before its first pass.
  Balancer(const DirectoryRoot& root, std::optional<Writer> writer, Log& log);

  // On failure the policy in force stays.
  [[nodiscard]] Result<void> set_policy(const Policy& policy);
  // As set_policy, and what was yielded is ours to place again.
  [[nodiscard]] Result<void> reload(const Policy& policy);
  // Whether the event calls for a pass.
  bool notice(const MachineEvent& event, Time now);
  void note_missed_events() { disturbances_.is_complete = false; }
  void pass(Time now);
  // Somebody wants to see the load. Returns whether that calls for a pass.
  bool attend(Time now);
  // Restores, if the policy says so. False if that failed.
  [[nodiscard]] bool finish();

  [[nodiscard]] Duration pause_after_pass(Time now) const;
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] Report report() const { return {snapshot_, sampling_->activity(), policy_, plan_}; }
  [[nodiscard]] bool is_report_fresh(Time now) const;
  [[nodiscard]] const JournalState& journal() const { return history_.journal; }
  [[nodiscard]] const std::deque<PastWrite>& writes() const { return writes_; }
  [[nodiscard]] const DaemonCounters& counters() const { return counters_; }
  [[nodiscard]] std::string status() const;

 private:
  void read(Time now);
  void note_resets();
  void age_bans(Time now);
  void adopt(JournalState journal);
  [[nodiscard]] bool sample(Time now);
  void decide(bool is_read, bool is_sampled, Time now);
  [[nodiscard]] bool is_hurried(Time now) const;
  [[nodiscard]] SamplingScheduler::Need need() const;
  void take(const std::vector<Outcome>& outcomes, Time now);
  void learn_from(const Outcome& outcome, Time now);

  const DirectoryRoot& root_;
  std::optional<Writer> writer_;
  Log& log_;
  EventLog events_;
  SnapshotCache cache_;

  Policy policy_;
  std::optional<SamplingScheduler> sampling_;
  Snapshot snapshot_;
  History history_{.pacing = Pacing::patient()};
  Plan plan_;

  Disturbances disturbances_;
  std::set<SettingId> stale_;            // at the latest write
  std::map<SettingId, Error> failures_;  // of writes that are still wanted
  std::optional<Time> irqbalance_gone_since_;
  Time hurry_until_;
  DaemonCounters counters_;
  std::deque<PastWrite> writes_;
};

}  // namespace nvmebalance
