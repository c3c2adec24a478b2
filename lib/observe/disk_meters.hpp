#pragma once

#include <array>
#include <map>
#include <string>

#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// Measures throughput and latency from the statistics that the block layer keeps anyway.
class DiskMeters {
 public:
  explicit DiskMeters(const Root& root) : root_{&root} {}

  void watch(const Snapshot& snapshot, Time now);
  // Each controller's throughput, by its name, since its disks were last read. If there are more than `most_disks`,
  // they take turns.
  [[nodiscard]] std::map<std::string, Throughput> sample(Time now, std::size_t most_disks = SIZE_MAX);

 private:
  using Meters = std::array<Meter, 8>;  // one for each of the first fields of a stat file

  [[nodiscard]] Throughput advance(const std::string& disk, Meters& meters, Time now) const;

  using DiskKey = std::pair<std::string, std::string>;  // the controller's name and the disk's path

  const Root* root_;
  std::map<DiskKey, Meters> disks_;
  DiskKey last_read_;
};

}  // namespace nvmebalance
