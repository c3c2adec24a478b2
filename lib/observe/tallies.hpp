#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/tally.bpf.h"

namespace nvmebalance {

// What the BPF programs counted over one sample.
struct Tallies {
  std::vector<std::pair<queue_key, tally>> queues;
  std::vector<std::pair<thread_key, tally>> threads;
};

using DiskOwners = std::map<std::uint32_t, std::string>;  // controllers' names by Disk::device

[[nodiscard]] DiskOwners disk_owners(const Snapshot& snapshot);

// Adds the rates to those controllers that `activity` has.
void add_tallies(const Tallies& tallies, double seconds, const DiskOwners& owners, Activity& activity);

}  // namespace nvmebalance
