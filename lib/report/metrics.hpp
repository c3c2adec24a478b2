#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <utility>

#include "report/report.hpp"

namespace nvmebalance {

// What the daemon has done and used since it started.
struct DaemonCounters {
  std::uint64_t passes = 0;
  std::map<std::pair<SettingKind, Reason>, std::uint64_t> changes;  // those written
  std::uint64_t failures = 0;                                       // of writes
  double cpu_seconds = 0;
  std::uint64_t resident_bytes = 0;

  // Adds to `changes` and `failures`.
  void count(std::span<const Outcome> outcomes);
};

// Prometheus' text format, version 0.0.4.
[[nodiscard]] std::string to_metrics(const Report& report, const DaemonCounters& counters);

}  // namespace nvmebalance
