#include <gmock/gmock.h>

#include "discover/pci/firmware.hpp"
#include "hosts.hpp"

namespace nvmebalance {
namespace {

using testing::HasSubstr;

TEST(DeviceNode, WeighsTheDevicesReportAgainstItsBridge) {
  const struct {
    int device, bridge;
    std::string want;
  } cases[] = {
      {1, 1, "1 kernel certain"}, {0, 0, "0 kernel certain"}, {1, -1, "1 kernel certain"},
      {-1, -1, unknown},          {0, -1, unknown},           {7, -1, unknown},
      {-1, 1, "1 bus likely"},    {0, 1, "1 bus likely"},     {-1, 7, unknown},
  };
  for (const auto& [device, bridge, want] : cases) {
    FakeHost host;
    host.add_drive({.node = device, .bridge_node = bridge});
    EXPECT_EQ(answer(host), want) << device << " behind " << bridge;
  }
}

TEST(DeviceNode, NamesItsEvidenceAndWhatItRejected) {
  FakeHost host;
  host.add_drive({.node = 0, .bridge_node = 1});
  EXPECT_THAT(first_controllers_node(host).evidence,
              testing::AllOf(testing::StartsWith("the bridge 0000:80:01.0 reports it"), HasSubstr("made up")));
}

TEST(DeviceNode, OnAFlatBusTheCpuListOrTheHostBridgeExposesAMadeUpZero) {
  FakeHost host;
  host.add_drive({.address = "0000:00:04.0", .node = 0, .bridge_node = -1});
  EXPECT_EQ(answer(host), unknown);
  host.remove("/sys/devices/pci0000:00/pci_bus");
  EXPECT_EQ(answer(host), "0 kernel certain");
  host.add_pci_function("0000:00:00.0", 0x060000, -1);
  host.remove("/sys/devices/pci0000:00/pci_bus");
  EXPECT_EQ(answer(host), unknown);
}

TEST(DeviceNode, TheMadeUpNodeIsTheFirstWithMemory) {
  FakeHost host{{.nodes = {{"0-3", false}, {"4-7"}}}};
  host.add_drive({.node = 1, .bridge_node = -1});
  EXPECT_EQ(answer(host), unknown);
}

TEST(DeviceNode, HyperVsZeroIsNoAnswer) {
  FakeHost host;
  const std::string path = "/sys/devices/LNXSYSTM:00/VMBUS:01/guid/pcia1b2:00/a1b2:00:00.0";
  host.write(path + "/class", "0x010802");
  host.write("/sys/class/pci_bus/a1b2:00/cpulistaffinity", "0-3");
  host.root().add_link("/sys/bus/pci/devices/a1b2:00:00.0", path);
  host.write(path + "/numa_node", "0");
  EXPECT_EQ(answer(host), unknown);
  host.write(path + "/numa_node", "1");
  EXPECT_EQ(answer(host), "1 kernel certain");
}

TEST(DeviceNode, PolicyWinsIfItsNodeExists) {
  EXPECT_EQ(brief(first_controllers_node(FakeHost::standard(), NodeId{0})), "0 policy certain");
  EXPECT_EQ(brief(first_controllers_node(FakeHost::standard(), NodeId{5})), "1 kernel certain");
}

TEST(DeviceNode, AKernelWithoutNumaHasOneNode) {
  FakeHost host{{.nodes = {{"0-7"}}}};
  const std::string function = host.add_drive({.node = -1});
  host.remove("/sys/devices/system/node");
  host.remove(function + "/numa_node");
  EXPECT_EQ(answer(host), "0 single-node certain");
}

TEST(DeviceNode, ANodeWithoutMemoryIsStillTheDevices) {
  FakeHost host{{.nodes = {{"0-3"}, {"4-7", false}}}};
  host.add_drive();
  EXPECT_EQ(answer(host), "1 kernel certain");
}

TEST(DeviceNode, ARootBusTellsOnlyIfItListsLessThanAllCpus) {
  FakeHost host = host_with_hidden_node();
  host.write("/sys/class/pci_bus/0000:80/cpulistaffinity", "4-7");
  EXPECT_EQ(answer(host), "1 bus likely");
  EXPECT_EQ(answer(host_with_hidden_node({.nodes = {{"0-7"}, {""}}})), unknown);
}

TEST(DeviceNode, SiblingsCountIfTheyAgreeOnBareMetal) {
  FakeHost host = host_with_hidden_node({.nodes = {{"0-3"}, {"4-5"}, {"6-7"}}});
  host.add_pci_function("0000:01:00.0", 0x020000, 2);
  EXPECT_EQ(answer(host), unknown) << "it is on another root bus";
  host.add_pci_function("0000:82:00.0", 0x030000, 1, -1);
  EXPECT_EQ(answer(host), "1 bus likely");

  FakeHost guest = host;
  guest.write("/sys/devices/system/cpu/modalias", "cpu:type:x86,ven0000fam0006mod0055:feature:,0000,009F");
  EXPECT_EQ(answer(guest), unknown);
  host.add_pci_function("0000:83:00.0", 0x020000, 2, -1);
  EXPECT_EQ(answer(host), unknown);
}

TEST(DeviceNode, AnotherDrivesZeroIsNoEvidence) {
  FakeHost host;
  host.add_drive({.address = "0000:00:04.0", .node = -1});
  host.add_drive({.address = "0000:00:05.0", .node = 0});
  host.remove("/sys/devices/pci0000:00/pci_bus");
  EXPECT_EQ(answer(host), unknown);
}

TEST(Platform, IsToldFromEitherFormOfTheCpuAlias) {
  const auto platform = [](const char* alias) {
    MemoryRoot root;
    root.add_file("/sys/devices/system/cpu/modalias", alias);
    return read_platform(root);
  };
  EXPECT_EQ(platform("cpu:type:x86,ven0000fam0006mod009F:feature:,0000,009E"), Platform::BareMetalX86);
  EXPECT_EQ(platform("x86cpu:vendor:0000:family:0006:model:0055:feature:,0000"), Platform::BareMetalX86);
  EXPECT_EQ(platform("x86cpu:vendor:0000:family:0006:model:0055:feature:,009F"), Platform::Guest);
  EXPECT_EQ(platform("cpu:type:aarch64:feature:,0000"), Platform::Other);
}

TEST(DeviceNode, GuessesFromTheBusNumberOnlyOnTwoX86Sockets) {
  const auto guess = [](const FakeMachine& machine, const char* cpuinfo, const char* other = "0000:01:00.0",
                        unsigned its_class = 0x020000) {
    FakeHost host = host_with_hidden_node(machine);
    host.add_pci_function(other, its_class, -1);
    host.write("/proc/cpuinfo", cpuinfo);
    return answer(host);
  };
  const char* x86 = "processor : 0\napicid : 0\nflags : fpu";
  EXPECT_EQ(guess({}, x86), "1 bus-number guess");
  EXPECT_EQ(guess({}, "processor : 0\napicid : 0\nflags : fpu hypervisor"), unknown);
  EXPECT_EQ(guess({}, "processor : 0\nCPU implementer : 0x48"), unknown);
  EXPECT_EQ(guess({.nodes_per_package = 2}, x86), unknown);
  EXPECT_EQ(guess({.nodes = {{"0-1"}, {"2-3"}, {"4-5"}, {"6-7"}}, .nodes_per_package = 2}, x86), unknown);
  EXPECT_EQ(guess({}, x86, "0000:82:00.0"), unknown) << "one root bus";
  EXPECT_EQ(guess({}, x86, "0000:00:08.0", 0x088000), unknown) << "the other has only registers";
  EXPECT_EQ(guess({}, x86, "0001:01:00.0"), unknown) << "several domains";
}

std::string node_over_bond(const FakeNic& second, std::optional<int> its_own_node = {}) {
  FakeHost host;
  host.add_nic({.name = "eth0", .node = 1});
  const std::string function = host.add_nic(second);
  if (its_own_node) host.write(function + "/numa_node", std::to_string(*its_own_node));
  host.add_upper_interface("bond0", {"eth0", "eth1"});
  host.add_upper_interface("bond0.100", {"bond0"});
  host.add_tcp_controller({.interface = "bond0.100"});
  return answer(host);
}

TEST(DeviceNode, ABondHasANodeOnlyIfAllItsPortsAgree) {
  EXPECT_EQ(node_over_bond({.name = "eth1", .node = 1}), "1 nic certain");
  EXPECT_EQ(node_over_bond({.name = "eth1", .node = 1}, -1), "1 nic likely");
  EXPECT_EQ(node_over_bond({.name = "eth1", .address = "0000:01:00.0", .node = 0}), unknown);
  EXPECT_EQ(node_over_bond({.name = "eth1", .address = "0000:01:00.0", .node = -1}), unknown);
}

TEST(DeviceNode, TheNodeOfANicsInterruptsIsOnlyAHint) {
  const DeviceNode node = node_of(read_snapshot(FakeHost{}.root()), Nic{.name = "eth0", .irq_node = NodeId{1}});
  EXPECT_EQ(brief(node), unknown);
  EXPECT_THAT(node.evidence, HasSubstr("hint at node 1"));
}

TEST(EffectiveNode, PrefersKnowledgeThenSubmittersThenAGuess) {
  const DeviceNode likely{NodeId{1}, NodeSource::Bus, Confidence::Likely};
  const DeviceNode guess{NodeId{1}, NodeSource::BusNumber, Confidence::Guess};
  EXPECT_EQ(effective_node(likely, NodeId{2}), NodeId{1});
  EXPECT_EQ(effective_node(guess, NodeId{2}), NodeId{2});
  EXPECT_EQ(effective_node(guess, {}), NodeId{1});
  EXPECT_EQ(effective_node({}, {}), std::nullopt);
}

TEST(DeviceNode, ATcpControllerIsWhereItsNicIs) {
  FakeHost host;
  host.add_nic({.node = 1});
  host.write(host.add_tcp_controller() + "/numa_node", "0");
  EXPECT_EQ(answer(host), "1 nic certain");
}

TEST(DeviceNode, ATcpControllerThatIsNotConnectedIsOnlyLikelyToUseOurNic) {
  FakeHost host;
  host.add_nic({.node = 1});
  host.add_tcp_controller({.state = "connecting"});
  EXPECT_EQ(answer(host), "1 nic likely");
}

TEST(DeviceNode, OneNodeIsNoAnswerAgainstEvidence) {
  FakeHost reports_another{{.nodes = {{"0-7"}}}};
  reports_another.add_drive({.node = 1});
  EXPECT_EQ(answer(reports_another), unknown);
  FakeHost has_other_cpus = host_with_hidden_node();
  has_other_cpus.remove("/sys/devices/system/node/node1");
  EXPECT_EQ(answer(has_other_cpus), unknown);
}

TEST(DeviceNode, ABridgeCountsThoughTheBusDoesNotListIt) {
  FakeHost host;
  host.add_drive({.node = -1, .bridge_node = 1});
  host.remove("/sys/bus/pci/devices/0000:80:01.0");
  EXPECT_EQ(first_controllers_node(host).evidence, "the bridge 0000:80:01.0 reports it");
}

TEST(DeviceNode, SiblingsExposeAMadeUpZeroWhenNothingElseSpeaks) {
  for (const auto& [sibling, want] : {std::pair{-1, "? none none"}, {0, "0 kernel certain"}}) {
    FakeHost host;
    host.add_drive({.address = "0000:00:04.0", .node = 0});
    host.add_pci_function("0000:00:1f.0", 0x060100, sibling);
    host.remove("/sys/devices/pci0000:00/pci_bus");
    EXPECT_EQ(answer(host), want);
  }
}

TEST(DeviceNode, AZeroBehindAGarbledBridgeIsNotBelieved) {
  FakeHost host;
  host.add_drive({.node = 0});
  host.remove("/sys/devices/pci0000:80/pci_bus");
  host.write("/sys/bus/pci/devices/0000:80:01.0/numa_node", "-");
  EXPECT_EQ(answer(host), unknown);
}

}  // namespace
}  // namespace nvmebalance
