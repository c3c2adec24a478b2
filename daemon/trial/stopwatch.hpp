#pragma once

#include <optional>
#include <string>
#include <vector>

#include "observe/disk_meters.hpp"
#include "observe/latencies.hpp"
#include "trial/comparison.hpp"

namespace nvmebalance {

// Measures some controllers together, block by block.
class Stopwatch {
 public:
  Stopwatch(const Root& root, Snapshot snapshot, const std::vector<std::string>& controllers, bool may_use_bpf);

  // What happened since the last lap.
  Block lap();
  // Why laps have no tail latency, if they have none.
  [[nodiscard]] std::string limitation() const { return latencies_ ? "" : latencies_.error().message(); }

 private:
  DiskMeters disks_;
  Result<Latencies> latencies_ = failure("", "it takes BPF, on a live host");
};

}  // namespace nvmebalance
