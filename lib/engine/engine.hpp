#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/machine.hpp"
#include "engine/machine_event.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {

// How long a command waits for a write that has blocked. irqbalance may take 10 s to confirm one.
constexpr Duration longest_write = std::chrono::seconds{13};

// What the engine has done and found, for its caller to report.
struct EngineEvents {
  bool has_read = false, has_planned = false;
  std::vector<Outcome> outcomes;
  std::vector<SettingId> yielded;  // somebody changed these after us
  std::vector<Error> errors;       // the journal could not be stored
};

// Reads the machine, plans, writes, and learns from the results. The daemon, `apply`, `trial`, `restore` and the
// simulator all run it. It has no clock and no log.
class Engine {
 public:
  enum class Pace {
    OneShot,     // takes a clear gain at once, and its caller repeats what was turned away for now
    Continuous,  // waits for a gain to last, and backs off
  };

  // `machine` must outlive it.
  Engine(Machine& machine, Pace pace, Policy policy = {});

  void set_policy(const Policy& policy);
  // Starts the debounce time of every wanted change again, because the samples behind it no longer count.
  void restart_debouncing() { history_.pacing.note_wanted({}, {}); }
  // Makes the settings that we yielded to somebody else ours to place again.
  void forget_yields();

  // Takes the result of Observer::sample_cpus. The next pass widens each unit that it shows to be short of CPU.
  void note_cpu_load(const Activity& cpus);
  void notice(const MachineEvent& event);
  void note_missed_events() { disturbances_.is_complete = false; }

  // Each step runs only if its input has changed.
  void pass(const Activity& activity, bool is_new_sample, Time now);

  // The steps of a pass, for callers that choose their own changes.
  void read(Time now);
  const Plan& replan(const Activity& activity, Time now);
  void write(std::span<const Change> changes, Time now);
  void store(JournalState journal);
  // Collects the writes that had blocked, waiting for them until a deadline by the real clock.
  void collect_writes(Time now, Time deadline = {});

  [[nodiscard]] EngineEvents take_events() { return std::exchange(events_, {}); }
  [[nodiscard]] Machine& machine() const { return machine_; }
  [[nodiscard]] const Policy& policy() const { return policy_; }
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Plan& plan() const { return plan_; }
  // The errors of failed writes, for as long as those are still wanted.
  [[nodiscard]] const std::map<SettingId, Error>& failures() const { return failures_; }

 private:
  void decide(const Activity& activity, bool has_read, bool is_new_sample, Time now);
  void note_resets();
  void note_lapses(const CpuSet& hotplugged);
  void track_irqbalance(Time now);
  [[nodiscard]] bool have_bans_lapsed(Time now) const;
  void learn_from(std::vector<Outcome> outcomes, Time now);

  Machine& machine_;
  Pace pace_;
  Policy policy_;
  Snapshot snapshot_;
  History history_;
  Plan plan_;
  bool must_read_ = true;
  Disturbances disturbances_;
  std::set<SettingId> stale_;  // at the latest write
  std::map<SettingId, Error> failures_;
  std::optional<Time> irqbalance_gone_since_;
  EngineEvents events_;
};

}  // namespace nvmebalance
