#include "topology/probe.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cmath>
#include <random>

#include "capture/anonymise.hpp"
#include "capture/recorder.hpp"
#include "discover/nvme/probe_store.hpp"
#include "hosts.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"

namespace nvmebalance {
namespace {

struct SyntheticDrive {
  std::vector<double> extra;  // by node; all times are in µs
  double base = 10, noise = 0.3, drift = 0, outliers = 0;
  int rounds = 400;
  int extra_until = rounds;
};

// Of 100 seeded probes, how many name each node.
std::map<unsigned, int> nodes_named(const SyntheticDrive& drive) {
  std::map<unsigned, int> named;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random{seed};
    std::exponential_distribution<> noise{1 / drive.noise};
    std::bernoulli_distribution is_outlier{drive.outliers};
    LatencyRounds rounds;
    for (int round = 0; round < drive.rounds; ++round) {
      for (unsigned node = 0; node < drive.extra.size(); ++node) {
        const double extra = round < drive.extra_until ? drive.extra[node] : 0;
        const double drift = drive.drift * (1 + std::sin(round / 30.0));
        rounds[NodeId{node}].emplace_back(drive.base + extra + drift + noise(random) + (is_outlier(random) ? 5000 : 0));
      }
    }
    if (const auto nearest = compare_latencies(rounds).nearest) ++named[number(*nearest)];
  }
  return named;
}

TEST(LatencyComparison, FindsTheNearNodeThroughDriftAndOutliers) {
  const std::map<unsigned, int> always_node_1{{1, 100}};
  EXPECT_EQ(nodes_named({.extra = {0.5, 0}}), always_node_1);
  EXPECT_EQ(nodes_named({.extra = {0.5, 0}, .drift = 10, .outliers = 0.05}), always_node_1);
  EXPECT_EQ(nodes_named({.extra = {0.5, 0, 1, 1}}), always_node_1);
}

TEST(LatencyComparison, NamesNoNodeByChance) {
  for (const double noise : {0.3, 3.0, 30.0}) {
    EXPECT_THAT(nodes_named({.extra = {0, 0}, .noise = noise, .drift = 10, .outliers = 0.05}), testing::IsEmpty());
  }
  EXPECT_THAT(nodes_named({.extra = {0, 0, 1, 1}}), testing::IsEmpty()) << "a tie for first place";
  EXPECT_THAT(nodes_named({.extra = {1, 0}, .rounds = 10}), testing::IsEmpty()) << "too few rounds";
}

TEST(LatencyComparison, NamesNoNodeForALeadThatIsNotDistance) {
  EXPECT_THAT(nodes_named({.extra = {0.08, 0}, .noise = 0.001}), testing::IsEmpty()) << "too small";
  EXPECT_THAT(nodes_named({.extra = {0.5, 0}, .base = 300, .noise = 0.001}), testing::IsEmpty()) << "lost in the read";
  EXPECT_THAT(nodes_named({.extra = {40, 0}}), testing::IsEmpty()) << "too large";
  EXPECT_THAT(nodes_named({.extra = {2, 0}, .extra_until = 180}), testing::IsEmpty()) << "a passing load";
}

Result<ProbePlan> plan_for(const FakeHost& host, std::string_view usable = "0-7") {
  const Snapshot snapshot = read_snapshot(host.root());
  return plan_probe(snapshot, snapshot.controllers.at(0), cpus(usable));
}

TEST(ProbePlan, ReadsFromTheCpusThatTakeTheirOwnInterrupts) {
  FakeHost host{{.nodes = {{"0-3"}, {"4-7", false}, {""}}}};
  host.add_drive({.queues = {{.cpus = "0-3", .effective = "2"}, {.cpus = "4-7", .effective = "5"}}});
  const ProbePlan plan = plan_for(host).value();
  EXPECT_TRUE(plan.is_fair);
  EXPECT_EQ(plan.disk, "nvme0n1");
  ASSERT_EQ(plan.sites.size(), 2);
  EXPECT_EQ(plan.sites[0].cpus, cpus("2"));
  EXPECT_EQ(plan.sites[1].cpus, cpus("5"));
  EXPECT_EQ(plan.sites[1].memory, NodeId{0});
}

TEST(ProbePlan, IsUnfairIfOneNodeHasTheOnlyInterrupt) {
  FakeHost host;
  host.add_drive({.queues = {{.cpus = "0-7", .effective = "2"}}});
  EXPECT_FALSE(plan_for(host).value().is_fair);
}

TEST(ProbePlan, RefusesWhatItCannotCompare) {
  EXPECT_THAT(plan_for(FakeHost::standard(), "0-3").error().cause, testing::HasSubstr("node 1"));
  FakeHost tcp, two_paths;
  tcp.add_tcp_controller();
  EXPECT_THAT(plan_for(tcp).error().cause, testing::HasSubstr("PCIe"));
  two_paths.add_drive({.multipath = 0});
  two_paths.add_drive({.multipath = 0});
  EXPECT_THAT(plan_for(two_paths).error().cause, testing::HasSubstr("alone"));
}

TEST(ProbeStore, AnAnswerHoldsOnlyForTheSameDriveAmongTheSameNodes) {
  const TemporaryDirectory directory;
  unpack(host_with_hidden_node().root(), directory.path());
  const auto root = DirectoryRoot::open(directory.path()).value();
  const Controller drive = read_snapshot(root).controllers.at(0);
  ASSERT_TRUE(store_probed_node(root, drive, NodeId{1}));
  const Snapshot snapshot = read_snapshot(root);
  EXPECT_EQ(brief(node_of(snapshot, snapshot.controllers.at(0))), "1 probe likely");

  for (const auto field : {&Controller::serial, &Controller::model, &Controller::address}) {
    Controller other = drive;
    other.*field += "1";
    EXPECT_EQ(read_probed_node(root, other), std::nullopt);
  }
  directory.write("/sys/devices/system/node/node1/cpulist", "4-5\n");
  EXPECT_EQ(read_probed_node(root, drive), std::nullopt);
}

TEST(ProbeStore, AQueueCapBelongsToTheTargetAndSubsystemAndSurvivesACapture) {
  FakeHost host;
  host.add_tcp_controller({.nqn = "private/a"});
  host.add_tcp_controller({.nqn = "private/a"});
  host.add_tcp_controller({.nqn = "private/b"});
  host.add_tcp_controller({.traddr = "192.0.2.11", .nqn = "private/a"});
  host.add_tcp_controller({.trsvcid = "4421", .nqn = "private/a"});
  const TemporaryDirectory directory;
  unpack(host.root(), directory.path());
  const auto root = DirectoryRoot::open(directory.path()).value();
  const auto caps_in = [](const Root& machine) {
    std::vector<unsigned> caps;
    for (const Controller& controller : read_snapshot(machine).controllers) {
      caps.push_back(controller.connection->queues_granted.value_or(0));
    }
    return caps;
  };
  ASSERT_TRUE(store_queue_cap(root, read_snapshot(root).controllers.at(0), 3));
  const Recorder recorder{root};
  EXPECT_THAT(caps_in(recorder), testing::ElementsAre(3, 3, 0, 0, 0));

  Pseudonyms pseudonyms;
  const MemoryRoot capture = anonymise(recorder.recording(), pseudonyms);
  EXPECT_THAT(caps_in(capture), testing::ElementsAre(3, 3, 0, 0, 0));
  for (const auto& [path, entry] : capture.entries()) {
    EXPECT_THAT(path + entry.content, testing::Not(testing::ContainsRegex("private|192\\.0\\.2|probes/")));
  }
}

TEST(ProbeStore, IsForAllToReadWhateverTheUmask) {
  const TemporaryDirectory directory;
  const auto root = DirectoryRoot::open(directory.path()).value();
  const Controller drive{.transport = "pcie", .address = "0000:81:00.0", .serial = "S"};
  const mode_t before = ::umask(077);
  const auto stored = store_probed_node(root, drive, NodeId{1});
  ::umask(before);
  ASSERT_TRUE(stored);
  EXPECT_EQ(root.status("/var/lib/nvmebalance")->permissions, 0755U);
  EXPECT_EQ(root.status("/var/lib/nvmebalance/probes")->permissions, 0755U);
  EXPECT_EQ(root.status("/var/lib/nvmebalance/probes/0000:81:00.0")->permissions, 0644U);
}

TEST(ProbeStore, KeepsItsFormatAndIgnoresAnyOther) {
  const TemporaryDirectory directory;
  directory.write("/sys/devices/system/node/node0/cpulist", "0-3\n");
  const auto root = DirectoryRoot::open(directory.path()).value();
  const Controller drive{.transport = "pcie", .address = "0000:81:00.0", .serial = "S\n1", .model = "M"};
  const std::string path = "/var/lib/nvmebalance/probes/0000:81:00.0";
  const std::string record = "version 1\naddress 0000:81:00.0\nserial S\\x0a1\nmodel M\nlayout node0 0-3\nnode 12\n";
  ASSERT_TRUE(store_probed_node(root, drive, NodeId{12}));
  EXPECT_EQ(directory.read(path), record);
  for (const auto& damaged : {record.substr(0, record.size() - 2), "version 2" + record.substr(9)}) {
    directory.write(path, damaged);
    EXPECT_EQ(read_probed_node(root, drive), std::nullopt);
  }
  ASSERT_TRUE(store_probed_node(root, drive, std::nullopt));
  EXPECT_FALSE(root.exists(path));
}

}  // namespace
}  // namespace nvmebalance
