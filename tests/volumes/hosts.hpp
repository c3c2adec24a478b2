#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "plan/scene.hpp"
#include "report/report.hpp"

namespace nvmebalance {

// nvme0 on node 1 and nvme1 on node 0, mirrored below LVM. nvme2, on node 1, holds the root.
inline FakeHost stacked_host() {
  FakeHost host;
  host.add_drive();
  host.add_drive({.address = "0000:01:00.0", .node = 0});
  host.add_drive();
  for (const char* name : {"nvme0n1p1", "nvme1n1p1", "nvme2n1p1", "nvme2n1p2"}) host.add_partition(name);
  host.add_stacked_device("md0", {"nvme0n1p1", "nvme1n1p1"});
  host.add_stacked_device("dm-0", {"md0"}, "my--group-data");
  host.mount("nvme2n1p2", "/");
  host.mount("nvme2n1p1", "/boot");
  host.mount("dm-0", "/srv/db");
  host.mount("tmpfs", "/srv/db/tmp", "tmpfs");
  return host;
}

// "md0 [/srv] nvme0 nvme1" for each that an operator is shown.
inline std::vector<std::string> volume_lines(const Root& root) {
  const Snapshot snapshot = read_snapshot(root);
  EXPECT_THAT(snapshot.warnings, IsEmpty());
  std::vector<std::string> lines;
  for (const Volume& volume : snapshot.volumes.listed()) {
    lines.push_back(
        fmt::format("{} [{}] {}", volume.name, fmt::join(volume.mounts, " "), fmt::join(volume.controllers, " ")));
  }
  return lines;
}

// The table's first paragraph, on one line.
inline std::string headline_of(const Scene& scene) {
  const Plan plan = scene.plan();
  std::string text = to_table({scene.snapshot, scene.activity, scene.policy, plan}, Rows::Folded);
  text.resize(text.find("\n  "));
  std::ranges::replace(text, '\n', ' ');
  return text;
}

inline void expect_optimal_and_silent(const Scene& scene) {
  EXPECT_THAT(scene.plan().advice, IsEmpty());
  EXPECT_THAT(headline_of(scene), testing::MatchesRegex("Optimal: [^.]* no change\\."));
}

inline std::vector<std::string> each_of(std::string_view list) {
  std::vector<std::string> all;
  for (const CpuId cpu : cpus(list)) all.push_back(std::to_string(number(cpu)));
  return all;
}

}  // namespace nvmebalance
