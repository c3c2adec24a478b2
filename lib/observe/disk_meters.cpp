#include "observe/disk_meters.hpp"

namespace nvmebalance {

Throughput DiskMeters::advance(const std::vector<double>& totals, Meters& meters, Time now) {
  if (totals.size() < meters.size()) return {};

  const auto flow_from = [&](std::size_t first) {
    enum Field { Requests, Merges, Sectors, Milliseconds };
    const auto rate = [&](Field field) { return meters.at(first + field).advance(totals[first + field], now); };
    const auto requests = rate(Requests);
    const auto sectors = rate(Sectors);
    const auto milliseconds = rate(Milliseconds);  // A deep queue wraps this 32-bit total within hours.
    return requests && sectors && milliseconds ? Flow{*requests, *sectors * 512, *milliseconds / 1000} : Flow{};
  };
  return {.reads = flow_from(0), .writes = flow_from(4)};
}

void DiskMeters::watch(const Snapshot& snapshot, Time now) {
  auto known = std::exchange(disks_, {});
  DiskStats stats{*root_};
  for (const Controller& controller : snapshot.controllers) {
    for (const Disk& disk : controller.disks) {
      Meters& meters = disks_[{controller.name, disk.path}] = known[{controller.name, disk.path}];
      if (!meters.front().started()) static_cast<void>(advance(stats.fields_of(disk.path), meters, now));
    }
  }
}

std::map<std::string, Throughput> DiskMeters::sample(Time now) {
  DiskStats stats{*root_};
  return sample(now, stats);
}

std::map<std::string, Throughput> DiskMeters::sample(Time now, DiskStats& stats) {
  std::map<std::string, Throughput> sums;
  for (auto& [disk, meters] : disks_) {
    sums[disk.first] = sums[disk.first] + advance(stats.fields_of(disk.second), meters, now);
  }
  return sums;
}

}  // namespace nvmebalance
