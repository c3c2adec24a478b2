#include "discover/helpers.hpp"

namespace nvmebalance {
namespace {

TEST(Processors, HaveCoresCachesPackagesAndNodes) {
  const FakeHost host{{.nodes = {{"0-1,4-5", true, "10 12"}, {"2-3,6-7", true, "12 10", 8}},
                       .offline = "2",
                       .sibling_offset = 4,
                       .nodes_per_package = 2}};
  const Processors processors = read_clean(host).processors;
  EXPECT_EQ(processors.online, cpus("0-1,3-7"));
  const Cpu& cpu = processors.cpus.at(CpuId{7});
  EXPECT_EQ(cpu.node, NodeId{8});
  EXPECT_EQ(cpu.core, CpuId{3});
  EXPECT_EQ(cpu.l2, CpuId{3});
  EXPECT_EQ(processors.cpus.at(CpuId{6}).l3, CpuId{3});
  EXPECT_EQ(cpu.package, CpuId{0});
  EXPECT_EQ(processors.find_node(NodeId{0})->distances.at(NodeId{8}), 12);
  EXPECT_EQ(processors.online_cpus_of(NodeId{8}), cpus("3,6-7"));
  EXPECT_EQ(processors.node_of(CpuId{2}), std::nullopt);
}

TEST(Processors, HaveClustersWhereTheKernelShowsThem) {
  FakeHost host;
  EXPECT_EQ(read_clean(host).processors.cpus.at(CpuId{3}).cluster, std::nullopt);
  for (const auto& [cpu, mask] : {std::pair{"0", "03"}, {"2", "0c"}, {"4", "f0"}}) {
    host.write(std::string{"/sys/devices/system/cpu/cpu"} + cpu + "/topology/cluster_cpus", mask);
  }
  EXPECT_EQ(read_clean(host).processors.cpus.at(CpuId{3}).cluster, CpuId{2});
  EXPECT_EQ(read_clean(host).processors.cpus.at(CpuId{7}).cluster, CpuId{4});
}

TEST(Processors, NullBlankOrMissingIsolationIsNone) {
  for (const char* file : {"/sys/devices/system/cpu/isolated", "/sys/devices/system/cpu/nohz_full",
                           "/sys/fs/cgroup/cpuset.cpus.isolated"}) {
    FakeHost host;
    for (const char* text : {"               (null)", "(null)", ""}) {
      host.write(file, text);
      EXPECT_EQ(read_clean(host).processors.isolated, CpuSet{});
    }
    host.write(file, "6-7");
    EXPECT_EQ(read_clean(host).processors.isolated, cpus("6-7"));
    host.remove(file);
    EXPECT_EQ(read_clean(host).processors.isolated, CpuSet{});
  }
}

TEST(Processors, TheCommandLineIsolatesToo) {
  for (const auto& [arguments, isolated] : {std::pair{"isolcpus=managed_irq,2,4-5", "2,4-5"},
                                            {"isolcpus=nohz,domain,managed_irq,6-N", "6-7"},
                                            {"isolcpus=0-7:1/4", "0,4"},
                                            {"nohz_full=3 tuned.non_isolcpus=1 -- isolcpus=5", "3"}}) {
    EXPECT_EQ(read_clean(FakeHost{{.cmdline = arguments}}).processors.isolated, cpus(isolated)) << arguments;
  }
}

TEST(Processors, CpusLeftOutOfTheDefaultMaskAreReserved) {
  FakeHost host;
  EXPECT_EQ(read_clean(host).processors.reserved, CpuSet{});
  host.write("/proc/irq/default_smp_affinity", "cf");
  EXPECT_EQ(read_clean(host).processors.reserved, cpus("4-5"));
  host.write("/proc/irq/default_smp_affinity", "");
  EXPECT_EQ(read_clean(host).processors.reserved, CpuSet{});
}

TEST(Processors, AKernelWithoutNumaHasOneNode) {
  FakeHost host = FakeHost::standard();
  host.remove("/sys/devices/system/node");
  EXPECT_THAT(read_clean(host).processors.nodes, IsEmpty()) << "the drive says that there is a node 1";

  host.remove("/sys/class/nvme/nvme0/numa_node");
  host.remove("/sys/class/nvme/nvme0/device/numa_node");
  const Snapshot snapshot = read_clean(host);
  ASSERT_EQ(snapshot.processors.nodes.size(), 1);
  EXPECT_EQ(snapshot.processors.online_cpus_of(NodeId{0}), cpus("0-7"));
  EXPECT_EQ(snapshot.processors.node_of(CpuId{7}), NodeId{0});
  EXPECT_EQ(snapshot.controllers.at(0).reported_node, std::nullopt);
}

TEST(Processors, ANodeWithoutMemoryKeepsItsCpus) {
  FakeHost host{{.nodes = {{"0-3"}, {"4-7", false}}}};
  for (const char* source : {"has_memory", "meminfo"}) {
    const Processors processors = read_clean(host).processors;
    EXPECT_TRUE(processors.nodes.at(0).has_memory) << source;
    EXPECT_FALSE(processors.nodes.at(1).has_memory) << source;
    EXPECT_EQ(processors.online_cpus_of(NodeId{1}), cpus("4-7"));
    host.remove("/sys/devices/system/node/has_memory");
  }
}

TEST(Processors, GroupsAreReadAgainOnlyWhenTheOnlineCpusChange) {
  FakeHost host;
  const ReadOptions options{.earlier = read_clean(host).processors};
  host.write("/sys/devices/system/cpu/cpu0/topology/thread_siblings", "03");
  host.write("/sys/devices/system/cpu/isolated", "5");
  EXPECT_EQ(read_clean(host, options).processors.cpus.at(CpuId{1}).core, CpuId{1});
  EXPECT_EQ(read_clean(host, options).processors.isolated, cpus("5"));
  host.write("/sys/devices/system/cpu/online", "0-6");
  EXPECT_EQ(read_clean(host, options).processors.cpus.at(CpuId{1}).core, CpuId{0});
}

TEST(Kernel, TellsWhereRqAffinityDoesNothing) {
  EXPECT_TRUE(read_clean(FakeHost{{.kernel = "6.1.0-42-amd64"}}).lone_cpu_queues_end_inline);
  EXPECT_FALSE(read_clean(FakeHost{{.kernel = "6.5.0"}}).lone_cpu_queues_end_inline);
  EXPECT_TRUE(read_clean(FakeHost{{.cmdline = "ro threadirqs"}}).forced_irq_threads);
  FakeHost host;
  EXPECT_FALSE(read_clean(host).forced_irq_threads);
  host.write("/proc/sys/kernel/version", "#1 SMP PREEMPT_RT Debian");
  EXPECT_TRUE(read_clean(host).forced_irq_threads);
}

TEST(Processors, GarbledIsolationIsolatesEveryCpu) {
  for (const char* file : {"/sys/devices/system/cpu/isolated", "/sys/devices/system/cpu/nohz_full"}) {
    FakeHost host;
    host.write("/sys/devices/system/node/has_memory", "garbled too");
    host.write(file, "6-");
    const Snapshot snapshot = read_snapshot(host.root());
    EXPECT_EQ(snapshot.processors.isolated, cpus("0-7"));
    EXPECT_THAT(snapshot.warnings.at(0).cause, testing::EndsWith("taking every CPU as isolated"));
  }
}

}  // namespace
}  // namespace nvmebalance
