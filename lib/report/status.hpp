#pragma once

#include <chrono>
#include <deque>
#include <string>

#include "report/report.hpp"

namespace nvmebalance {

using WallTime = std::chrono::system_clock::time_point;

struct PastWrite {
  Time time;
  Outcome outcome;
};

// What the daemon knows beside its latest pass.
struct DaemonState {
  const JournalState& journal;
  const std::deque<PastWrite>& writes;  // the newest last
  Time now;
  WallTime wall_time;  // `now` by the wall clock
};

struct StatusQuestion {
  bool with_queues = true;
  bool with_processes = false;  // and units

  auto operator<=>(const StatusQuestion&) const = default;
};

// The JSON document of `plan`, with the daemon's own state added.
[[nodiscard]] std::string to_status_json(const Report& report, const DaemonState& state, StatusQuestion question);

}  // namespace nvmebalance
