#pragma once

#include "model/snapshot.hpp"
#include "topology/latency.hpp"

namespace nvmebalance {

struct ProbePlan {
  struct Site {
    NodeId node{};
    CpuSet cpus;
    NodeId memory{};
  };
  std::string disk;         // "nvme0n1"
  std::vector<Site> sites;  // one for each node with CPUs
  // Every site is equally near to its queue's interrupt. If not, the reads would find the interrupt, not the drive.
  bool is_fair = false;
};

// Fails for what cannot be probed: a drive that is not on PCIe or shares its disks, or a node without usable CPUs.
[[nodiscard]] Result<ProbePlan> plan_probe(const Snapshot& snapshot, const Controller& controller,
                                           const CpuSet& usable);

// Times direct reads of the device's first block, for ten seconds at most. Moves the calling thread as it goes.
[[nodiscard]] Result<LatencyRounds> time_reads(const std::string& device, std::vector<ProbePlan::Site> sites);

}  // namespace nvmebalance
