#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "capture/archive.hpp"
#include "hosts.hpp"

namespace nvmebalance {
namespace {

using KnownNodes = std::map<std::string, NodeId>;  // by address

enum class Blank { Devices, Everything };

// As firmware that names no node would leave it, or with the 0 that an old driver would then make up.
MemoryRoot blanked(const MemoryRoot& capture, const KnownNodes& devices, Blank blank, int devices_report) {
  const CpuSet online = read_snapshot(capture).processors.online;
  MemoryRoot copy = capture;
  for (const auto& [name, entry] : capture.entries()) {
    const std::filesystem::path path{name};
    const bool is_device = devices.contains(path.parent_path().filename());
    if (!name.starts_with("/sys/devices/pci") || (blank == Blank::Devices && !is_device)) continue;
    const std::string file = path.filename();
    if (file == "numa_node") copy.add_file(name, std::to_string(is_device ? devices_report : -1));
    if (file == "local_cpulist" || file == "cpulistaffinity") copy.add_file(name, online.list());
    if (file == "local_cpus" || file == "cpuaffinity") copy.add_file(name, online.mask());
  }
  return copy;
}

struct Score {
  unsigned devices = 0, right = 0, wrongly_sure = 0;
};

// Prints a row of the table in docs/measurements.md.
void score_capture(const std::string& name, const MemoryRoot& capture, const KnownNodes& devices, Score& score) {
  const Snapshot snapshot = read_snapshot(capture);
  std::map<std::string, unsigned> tally;
  for (const auto& [address, truth] : devices) {
    const DeviceNode node = node_of(snapshot, snapshot.pci.functions.at(address));
    const bool is_right = node.physical == truth;
    ++tally[fmt::format("{} ({})", is_right ? "right" : "NOT RIGHT", name_of(node.source))];
    score.wrongly_sure += node.is_trusted() && !is_right ? 1 : 0;
    if (snapshot.processors.nodes.size() != 2) continue;
    ++score.devices;
    score.right += is_right ? 1 : 0;
  }
  for (const auto& [result, count] : tally) fmt::print("{}: {} of {} {}\n", name, count, devices.size(), result);
}

void expect_good_score(Blank blank, int devices_report) {
  std::ifstream truth_file{NVMEBALANCE_CAPTURES "/truth.json"};
  if (!truth_file) GTEST_SKIP() << "no captures in " NVMEBALANCE_CAPTURES;
  const auto truths = nlohmann::json::parse(truth_file);
  Score score;
  for (const auto& [name, truth] : truths.items()) {
    KnownNodes devices;
    for (const auto& function : truth.at("pci_functions")) {
      const auto& node = function.at("numa_node");
      if (node.is_number_unsigned()) devices.emplace(function.at("address"), node.get<NodeId>());
    }
    // That capture's nodes were edited by hand.
    if (devices.empty() || truth.at("nodes").size() < 2 || name == "xeon-l5640-2n-pci") continue;
    const auto capture = read_archive(fmt::format("{}/{}.tar.xz", NVMEBALANCE_CAPTURES, name)).value();
    score_capture(name, blanked(capture, devices, blank, devices_report), devices, score);
  }
  EXPECT_GT(score.devices, 0);
  EXPECT_GE(score.right, 0.9 * score.devices);
  EXPECT_EQ(score.wrongly_sure, 0);
}

TEST(RealMachines, NodesAreFoundWithTheDevicesBlanked) { expect_good_score(Blank::Devices, -1); }
TEST(RealMachines, NodesAreFoundWithBridgesAndBusesBlankedToo) { expect_good_score(Blank::Everything, -1); }
TEST(RealMachines, NodesAreFoundDespiteAMadeUpZero) { expect_good_score(Blank::Everything, 0); }

}  // namespace
}  // namespace nvmebalance
