#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/tally.bpf.h"
#include "observe/units.hpp"

namespace nvmebalance {

// What the BPF programs counted over one sample.
struct Tallies {
  std::vector<std::pair<queue_key, tally>> queues;
  std::vector<std::pair<thread_key, tally>> threads;
  std::vector<std::pair<interrupt_key, tally>> interrupts;
  std::vector<std::pair<flow_key, queue_key>> flows;
  std::vector<std::pair<arrival_key, tally>> arrivals;
};

using DiskOwners = std::map<std::string, std::string>;  // controllers' names by their disks' names

struct QueueVector {
  IrqId irq{};
  CpuSet thread_cpus;
};
using QueueVectors = std::map<std::string, std::map<QueueId, QueueVector>>;  // by the controller's name

[[nodiscard]] DiskOwners disk_owners(const Snapshot& snapshot);
[[nodiscard]] QueueVectors queue_vectors(const Snapshot& snapshot);

// Adds the rates to those controllers that `activity` has. A queue's requests count as handled on the CPUs that took
// its interrupts or read its socket, in their proportions.
void add_tallies(const Tallies& tallies, double seconds, const DiskOwners& owners, const QueueVectors& vectors,
                 Activity& activity);

// The requests of each control group. One that makes hardly any is left out, since looking it up takes several files.
[[nodiscard]] CgroupLoads cgroup_loads(const Tallies& tallies, double seconds, const DiskOwners& owners);

}  // namespace nvmebalance
