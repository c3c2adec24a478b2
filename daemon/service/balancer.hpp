#pragma once

#include <deque>
#include <optional>

#include "engine/control_loop.hpp"
#include "engine/host_machine.hpp"
#include "report/metrics.hpp"
#include "report/status.hpp"
#include "service/condition_log.hpp"
#include "service/event_log.hpp"

namespace nvmebalance {

// The daemon without its event loop or a clock: runs the control loop on a host, and logs and counts what it does.
class Balancer {
 public:
  // Without a writer it is a dry run. It needs a policy before its first pass.
  Balancer(const DirectoryRoot& root, std::optional<Writer> writer, spdlog::logger& log);

  // On failure the policy in force stays.
  [[nodiscard]] Result<void> set_policy(const Policy& policy);
  // As set_policy, and also takes back the settings that we had yielded.
  [[nodiscard]] Result<void> reload(const Policy& policy);

  // Returns whether it read the machine.
  bool pass(Time now);
  // Restores, if the policy says so. False if that failed.
  [[nodiscard]] bool finish();

  [[nodiscard]] ControlLoop& loop() { return loop_; }
  [[nodiscard]] const Policy& policy() const { return loop_.engine().policy(); }
  [[nodiscard]] Report report() const;
  // The answer to `status`, with the same advice as `plan` gives.
  [[nodiscard]] std::string status_json(StatusQuestion question, Time now, WallTime wall_time) const;
  [[nodiscard]] const JournalState& journal() const { return machine_.journal(); }
  [[nodiscard]] const std::deque<PastWrite>& writes() const { return writes_; }
  [[nodiscard]] const DaemonCounters& counters() const { return counters_; }
  [[nodiscard]] std::string status() const;

 private:
  void renew_promise();
  void log_observer();
  void record(const std::vector<Outcome>& outcomes, Time now);

  const DirectoryRoot& root_;
  spdlog::logger& log_;
  EventLog events_;
  ConditionLog conditions_;
  HostMachine machine_;
  ControlLoop loop_{machine_};
  std::optional<ObserverChoice> observer_;
  Time last_pass_;
  std::string gravest_harm_;  // of the latest plan
  DaemonCounters counters_;
  std::deque<PastWrite> writes_;
};

}  // namespace nvmebalance
