#pragma once

#include <cstdint>
#include <vector>

#include "base/time.hpp"
#include "fs/root.hpp"
#include "observe/tallies.hpp"

namespace nvmebalance {

// Tells from one file, /proc/diskstats, whether any NVMe disk has a load.
class BusyDisks {
 public:
  explicit BusyDisks(const Root& root) : root_{&root} {}

  void restart(DiskOwners owners, Time now);
  // Adds the controllers of busy disks, with all of their requests as reads.
  void sample(Time now, Activity& activity);

 private:
  const Root* root_;
  DiskOwners owners_;
  std::vector<std::uint64_t> requests_;  // so far, for each line of an NVMe disk
  Time since_;
};

}  // namespace nvmebalance
