#include "capture/source.hpp"

#include <gmock/gmock.h>

#include "capture/archive.hpp"
#include "capture/limits.hpp"
#include "capture/manifest.hpp"
#include "discover/read.hpp"
#include "examples/hosts.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"
#include "support/values.hpp"

namespace nvmebalance {
namespace {

// The bindings stop compiling when a field is added, which the manifest must then carry too. It leaves out the names of
// processes, the pods and memory of units, and what only the daemon uses.
void expect_same_activity(const Activity& got, const Activity& want) {
  const auto of_host = [](const Activity& activity) {
    const auto& [source, limitation, controllers, states, nic_bytes, cpu_busy, cpu_interrupts, seconds] = activity;
    const auto& [its_source, submitted, queues, kernel_submitters, wire_bytes, processes, units, throughput,
                 is_between_bursts] = controllers.at("nvme0");
    const auto& [queue_submitted, handled, received, arrived, flow] = queues.at(QueueId{1});
    const auto& [unit_submitted, unit_cpus, written_back] = units.at("db.service");
    const auto flows = std::array{throughput.reads.requests, throughput.reads.bytes, throughput.reads.in_flight,
                                  throughput.writes.bytes, written_back};
    return std::tuple{source,     limitation, nic_bytes,         cpu_busy,   cpu_interrupts,
                      its_source, submitted,  kernel_submitters, wire_bytes, queue_submitted,
                      handled,    received,   unit_submitted,    unit_cpus,  flows,
                      arrived,    flow};
  };
  EXPECT_EQ(of_host(got), of_host(want));
}

TEST(Source, RefusesAHugeDictionaryBeforeReservingIt) {
  const TemporaryDirectory directory;
  directory.write("huge.tar.lzma", std::string{"\x5d\0\0\0\x80", 5} + std::string(100, '\xff'));
  EXPECT_THAT(open_source(directory / "huge.tar.lzma").error().cause, testing::HasSubstr("past the limit"));
}

std::string refusal_of_manifest(const std::string& manifest) {
  const TemporaryDirectory directory;
  directory.write("sys/file", "");
  directory.write(manifest_path, manifest);
  const auto source = open_source(directory.path());
  return source ? "accepted" : source.error().message();
}

TEST(Source, IsTheLiveHostWithoutAnOption) {
  const Source source = open_source(std::nullopt).value();
  EXPECT_TRUE(source.root->is_live());
  EXPECT_EQ(source.directory, source.root.get());
  EXPECT_FALSE(source.recorded);
}

TEST(Source, HasTheRecordedActivityPackedOrUnpacked) {
  Activity activity = arm_server().activity;
  activity.limitation = "no BTF";
  activity.controllers["nvme0"].queues[QueueId{1}].arrived = {{CpuId{2}, 9}};
  activity.controllers["nvme0"].queues[QueueId{1}].flow = {"eth0", 40312, 3, 0xfedcba98};
  activity.controllers["nvme0"].kernel_submitters["md0_raid1"] = {{CpuId{3}, 0.125}};
  activity.controllers["nvme0"].units["db.service"] = {{{CpuId{69}, 7}}, cpus("48-71"), 3};
  activity.controllers["nvme0"].throughput = {{1, 2, 3}, {4, 5, 6}};
  activity.cpu_interrupts = {{CpuId{0}, 0.5}};
  MemoryRoot tree;
  tree.add_directory("/sys");
  add_manifest(tree, activity);
  const TemporaryDirectory directory;
  ASSERT_TRUE(write_archive(tree, directory / "packed"));
  unpack(tree, directory / "unpacked");

  for (const std::string name : {"packed", "unpacked"}) {
    const Source source = open_source(directory / name).value();
    EXPECT_FALSE(source.root->is_live());
    EXPECT_EQ(source.directory != nullptr, name == "unpacked");
    expect_same_activity(source.recorded.value(), activity);
  }
}

TEST(Source, MustHoldAMachine) {
  const TemporaryDirectory directory;
  EXPECT_THAT(open_source(directory.path()).error().cause, testing::HasSubstr("neither sys/ nor proc/"));
  EXPECT_EQ(open_source(directory / "missing").error().code, std::errc::no_such_file_or_directory);
  EXPECT_EQ(open_source("").error().where, "--root");
  directory.write("proc/cmdline", "");
  EXPECT_FALSE(open_source(directory.path()).value().recorded);
}

TEST(Source, NamesWhatIsWrongWithAManifest) {
  const std::pair<std::string, const char*> cases[] = {
      {R"({"version": 1, "activity": null, "added later": 1})", "accepted"},
      {R"({"version": 2})", "version 2 needs a newer nvmebalance"},
      {R"({"version": "1"})", "no format version"},
      {R"({"version": 1)", "not a JSON object"},
      {R"({"version": 1, "activity": []})", "expected an object"},
      {R"({"version": 1, "activity": {"source": "luck"}})", "expected the name of an observer"},
      {R"({"version": 1, "activity": {"cpu_busy": {"16384": 1}}})", "expected a CPU or queue number"},
      {R"({"version": 1, "activity": {"nic_bytes": {"eth0": -1}}})", "expected a rate"},
      {R"({"version": 1, "activity": {"controllers": {"a": {"units": {"b": {"cpus": "x"}}}}}})", "a list of CPUs"},
      {std::string(archive_limit::manifest_objects + 1, '['), "past the limit"},
  };
  for (const auto& [manifest, cause] : cases) EXPECT_THAT(refusal_of_manifest(manifest), testing::HasSubstr(cause));
}

// Never make this file again: it stands for the captures that people have kept.
TEST(Source, OpensAVersion1Capture) {
  const Source source = open_source(NVMEBALANCE_SOURCE "/tests/capture/version-1.tar.gz").value();
  const Snapshot snapshot = read_snapshot(*source.root);
  EXPECT_THAT(snapshot.warnings, testing::IsEmpty());
  EXPECT_EQ(snapshot.processors.online_cpus_of(NodeId{1}), cpus("4-7"));
  ASSERT_EQ(snapshot.controllers.size(), 2U);
  EXPECT_EQ(snapshot.controllers[0].queues.at(2).cpus, cpus("4-7"));
  EXPECT_EQ(snapshot.controllers[0].queues.at(2).vector.value().irq, IrqId{42});
  EXPECT_THAT(snapshot.controllers[1].connection.value().ports, testing::ElementsAre("eth0"));

  const QueueActivity& queue = source.recorded.value().controllers.at("nvme1").queues.at(QueueId{1});
  EXPECT_EQ(source.recorded->source, ActivitySource::Bpf);
  EXPECT_EQ(queue.submitted, (CpuRates{{CpuId{5}, 9000}}));
  EXPECT_EQ(queue.handled, (CpuRates{{CpuId{0}, 9000}}));
  EXPECT_EQ(queue.received, (CpuRates{{CpuId{1}, 9000}}));
}

TEST(Source, RefusesNumbersPastTheLimits) {
  const auto opens = [](const std::string& file, const char* content) {
    const TemporaryDirectory directory;
    directory.write("sys/devices/system/" + file, content);
    return open_source(directory.path()).has_value();
  };
  EXPECT_TRUE(opens("cpu/online", "0-16383"));
  EXPECT_TRUE(opens("cpu/online", "garbled"));
  EXPECT_TRUE(opens("node/node4095/cpulist", "0"));
  EXPECT_FALSE(opens("cpu/online", "0-16384"));
  EXPECT_FALSE(opens("cpu/cpu16384/online", "1"));
  EXPECT_FALSE(opens("node/node0/cpulist", "16384"));
  EXPECT_FALSE(opens("node/node4096/cpulist", "0"));
  EXPECT_FALSE(opens("node/node99999999999/cpulist", "0"));
}

TEST(Source, RefusesMoreNodesThanLinuxHas) {
  const TemporaryDirectory directory;
  for (int node = 0; node < 1024; ++node) directory.write("sys/devices/system/node/node" + std::to_string(node), "");
  EXPECT_TRUE(open_source(directory.path()));
  directory.write("sys/devices/system/node/node1024", "");
  EXPECT_FALSE(open_source(directory.path()));
}

}  // namespace
}  // namespace nvmebalance
