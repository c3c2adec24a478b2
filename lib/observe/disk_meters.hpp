#pragma once

#include <array>
#include <map>
#include <string>

#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/disk_stats.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// Measures throughput and latency from the statistics that the block layer keeps anyway.
class DiskMeters {
 public:
  explicit DiskMeters(const Root& root) : root_{&root} {}

  void watch(const Snapshot& snapshot, Time now);
  // Each controller's throughput, by its name, since the last sample or since its disks were first watched.
  [[nodiscard]] std::map<std::string, Throughput> sample(Time now);
  // The same, from files that another meter may read too.
  [[nodiscard]] std::map<std::string, Throughput> sample(Time now, DiskStats& stats);

 private:
  using Meters = std::array<Meter, 8>;  // one for each of the first fields of a stat file

  [[nodiscard]] static Throughput advance(const std::vector<double>& totals, Meters& meters, Time now);

  const Root* root_;
  std::map<std::pair<std::string, std::string>, Meters> disks_;  // by the controller's name and the disk's path
};

}  // namespace nvmebalance
