#include "trial/stopwatch.hpp"

#include <algorithm>

#include "observe/tallies.hpp"

namespace nvmebalance {

Stopwatch::Stopwatch(const Root& root, Snapshot snapshot, const std::vector<std::string>& controllers, bool may_use_bpf)
    : disks_{root} {
  std::erase_if(snapshot.controllers,
                [&](const Controller& controller) { return std::ranges::count(controllers, controller.name) == 0; });
  disks_.watch(snapshot, Time::clock::now());
  std::set<std::string> names;
  for (const auto& [name, owner] : disk_owners(snapshot)) names.insert(name);
  if (root.is_live() && may_use_bpf) latencies_ = Latencies::watch(root, names);
}

Block Stopwatch::lap() {
  Block block;
  for (const auto& [name, throughput] : disks_.sample(Time::clock::now()))
    block.throughput = block.throughput + throughput;
  if (latencies_) {
    const histograms counts = latencies_->sample();
    block.read_p99 = percentile_99(counts.reads);
    block.write_p99 = percentile_99(counts.writes);
  }
  return block;
}

}  // namespace nvmebalance
