#pragma once

#include <map>
#include <string>

#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/disk_stats.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// Measures how much of each NIC's traffic is NVMe-TCP. It reads nothing on a host without NVMe-TCP.
class Traffic {
 public:
  explicit Traffic(const Root& root) : root_{&root} {}

  void watch(const Snapshot& snapshot, Time now);
  // Fills `wire_bytes` and `nic_bytes`.
  // Among many disks, it reads only those whose controllers `activity` shows in use.
  void sample_bytes(Time now, DiskStats& stats, Activity& activity);

 private:
  void sample_disks(Time now, DiskStats& stats, const Activity& activity);
  [[nodiscard]] std::optional<double> nic_rate(const std::string& name, Meter& meter, Time now) const;

  const Root* root_;
  std::map<std::pair<std::string, std::string>, Meter> disks_;  // by the controller's name and the disk's path
  std::map<std::string, Meter> nics_;
  std::optional<Time> measured_at_;
  std::map<std::string, double> wire_bytes_, nic_bytes_;
};

}  // namespace nvmebalance
