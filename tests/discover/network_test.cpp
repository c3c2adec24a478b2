#include "discover/helpers.hpp"
#include "discover/net/read_nic.hpp"

namespace nvmebalance {
namespace {

Connection first_connection(const FakeHost& host) { return read_clean(host).controllers.at(0).connection.value(); }

// "IRQ:receive queue/transmit queue"
std::vector<std::string> vectors_of(const Nic& nic) {
  std::vector<std::string> lines;
  lines.reserve(nic.vectors.size());
  for (const NicVector& served : nic.vectors) {
    lines.push_back(
        fmt::format("{}:{}/{}", number(served.vector.irq), spell(served.receive_queue), spell(served.transmit_queue)));
  }
  return lines;
}

FakeHost two_nics() {
  FakeHost host;
  host.add_nic({.name = "eth0", .node = 0});
  host.add_nic({.name = "eth1", .node = 1});
  return host;
}

TEST(Route, LeadsThroughAVlanAndABondToBothPorts) {
  FakeHost host = two_nics();
  host.add_upper_interface("bond0", {"eth0", "eth1"});
  host.add_upper_interface("bond0.100", {"bond0"});
  host.add_tcp_controller({.interface = "bond0.100"});
  EXPECT_EQ(first_connection(host).interface, "bond0.100");
  EXPECT_THAT(first_connection(host).ports, ElementsAre("eth0", "eth1"));
  const Snapshot snapshot = read_clean(host);
  EXPECT_EQ(snapshot.nics.size(), 2);
  EXPECT_EQ(snapshot.nics.at("eth0").reported_node, 0);
  EXPECT_THAT(vectors_of(snapshot.nics.at("eth1")), ElementsAre("43:-/-", "44:0/0", "45:1/1"));
}

TEST(Route, LeavesOutABridgesGuestsAndSurvivesALoop) {
  FakeHost host = two_nics();
  host.add_upper_interface("tap0", {});
  host.add_upper_interface("br0", {"tap0", "eth1", "br0"});
  host.add_tcp_controller({.interface = "br0"});
  EXPECT_THAT(first_connection(host).ports, ElementsAre("eth1"));
}

TEST(Route, TakesTheLongestPrefixThenTheLowestMetric) {
  FakeHost host = two_nics();
  host.add_tcp_controller({.interface = ""});
  EXPECT_EQ(first_connection(host).interface, "");
  host.write("/proc/net/route",
             "Iface Destination Gateway Flags RefCnt Use Metric Mask\n"
             "eth0 00000000 010200C0 0003 0 0 0 00000000\n"
             "eth0 000200C0 00000000 0001 0 0 200 00FFFFFF\n"
             "eth1 000200C0 00000000 0001 0 0 100 00FFFFFF\n"
             "eth0 800200C0 00000000 0001 0 0 0 80FFFFFF");
  EXPECT_EQ(first_connection(host).interface, "eth1");
}

TEST(Route, KnowsIpv6ScopesAndBoundInterfaces) {
  FakeHost host = two_nics();
  host.add_tcp_controller({.traddr = "2001:db8::1", .interface = "eth0"});
  host.add_tcp_controller({.traddr = "2001:db8::2", .interface = "eth1"});
  host.add_tcp_controller({.traddr = "fe80::1%eth1", .interface = ""});
  host.add_tcp_controller({.host_iface = "eth1", .interface = "eth0"});
  std::vector<std::string> interfaces;
  for (const Controller& one : read_clean(host).controllers) interfaces.push_back(one.connection->interface);
  EXPECT_THAT(interfaces, ElementsAre("eth0", "eth1", "eth1", "eth1"));
}

TEST(Route, FallsBackOnTheOnlyNic) {
  FakeHost host;
  host.add_nic({.name = "ens3"});
  host.add_tcp_controller({.interface = ""});
  EXPECT_EQ(first_connection(host).interface, "ens3");
}

TEST(Route, ACapturesAnswersBeatTheTable) {
  FakeHost host = two_nics();
  host.add_tcp_controller({.interface = "eth0"});
  const std::string answers = "/run/nvmebalance/captured/connections";
  host.write(answers, "version 1\nroute nvme0 eth1\nsocket nvme0 192.0.2.1 40312\nroute nvme9 eth0");
  EXPECT_EQ(first_connection(host).interface, "eth1");
  EXPECT_EQ(first_connection(host).sockets.at(0).local_port, 40312);
  host.write(answers, "version 2\nroute nvme0 eth1");
  const Snapshot snapshot = read_snapshot(host.root());
  EXPECT_EQ(snapshot.controllers.at(0).connection->interface, "eth0");
  EXPECT_EQ(snapshot.warnings.size(), 1);
}

TEST(Nic, TwoOfOneDriverAreToldApart) {
  FakeHost host;
  host.add_nic({.name = "eth0", .node = 0, .channels = 1, .first_irq = 50, .virtio = true});
  const std::string function = host.add_nic({.name = "eth1", .channels = 1, .virtio = true});
  host.add_tcp_controller({.interface = "eth1"});
  for (const char* source : {"msi_irqs", "handler names"}) {
    const Snapshot snapshot = read_clean(host);
    EXPECT_EQ(snapshot.nics.size(), 1);
    EXPECT_THAT(vectors_of(snapshot.nics.at("eth1")), ElementsAre("53:-/-", "54:0/-", "55:-/0")) << source;
    EXPECT_EQ(snapshot.nics.at("eth1").reported_node, 1);
    EXPECT_EQ(snapshot.nics.at("eth1").pci_address, "0000:c2:00.0");
    host.remove(function + "/msi_irqs");
  }
}

TEST(Nic, LeftoverVectorsServeNoQueue) {
  FakeHost host;
  host.add_nic({.channels = 2, .leftover_vectors = 2});
  host.add_tcp_controller();
  EXPECT_THAT(vectors_of(read_clean(host).nics.at("eth0")),
              ElementsAre("40:-/-", "41:0/0", "42:1/1", "43:-/-", "44:-/-"));
}

TEST(Nic, OffThePciBusOnlyAMovableVectorHintsAtTheNode) {
  FakeHost host;
  host.write("/sys/class/net/eth1/queues/rx-0/rps_cpus", "00");
  for (const auto& [irq, handler] : {std::pair{90, "eth1"}, {91, "eth10"}}) {
    host.write(fmt::format("/sys/kernel/irq/{}/actions", irq), handler);
    host.write(fmt::format("/proc/irq/{}/smp_affinity_list", irq), "0-7");
    host.write(fmt::format("/proc/irq/{}/node", irq), irq == 90 ? "1" : "0");
  }
  host.add_tcp_controller({.interface = "eth1"});
  const Nic nic = read_clean(host).nics.at("eth1");
  EXPECT_THAT(vectors_of(nic), ElementsAre("90:0/-"));
  EXPECT_EQ(nic.reported_node, std::nullopt);
  EXPECT_EQ(nic.irq_node, NodeId{1});
  host.write("/proc/irq/90/smp_affinity_list", "4-7", 0444);
  EXPECT_EQ(read_clean(host).nics.at("eth1").irq_node, std::nullopt);
}

TEST(Nic, IsReadWhileWeHoldOneOfItsSettings) {
  FakeHost host;
  host.add_nic({.affinity = {"2"}, .rps = "4-5", .rfs_flows = 512});
  EXPECT_THAT(read_clean(host).nics, IsEmpty());
  const Snapshot snapshot =
      read_clean(host, {.held = {{SettingKind::Rps, "eth0", "rx-1"}, {SettingKind::Xps, "gone", "tx-0"}}});
  ASSERT_EQ(snapshot.nics.size(), 1);
  const Nic& nic = snapshot.nics.at("eth0");
  EXPECT_EQ(value_of(snapshot, nic.receive_queues.at(1).rps), "4-5");
  EXPECT_EQ(value_of(snapshot, nic.receive_queues.at(1).rfs_flows), "512");
  EXPECT_EQ(value_of(snapshot, nic.xps.at(1)), "");
  EXPECT_EQ(snapshot.settings.at({SettingKind::NicIrqAffinity, "eth0", "ice-eth0-TxRx-0"}).value, "2");
}

TEST(Nic, HandlersNameTheirQueues) {
  for (const auto& [handler, queues] : {std::pair{"virtio12-input.3", "3/-"},
                                        {"virtio1-output.0", "-/0"},
                                        {"virtio1-config", "-/-"},
                                        {"virtio1-virtqueues", "0/0"},
                                        {"mlx5_comp17@pci:0000:3b:00.1", "17/17"},
                                        {"mlx5_async0@pci:0000:3b:00.1", "-/-"},
                                        {"i40e-ens1f0-TxRx-4", "4/4"},
                                        {"i40e-0000:3b:00.0:fdir-TxRx-0", "-/-"},
                                        {"ice-0000:3b:00.0:misc", "-/-"},
                                        {"hns3-0000:7d:00.0-TxRx-5", "5/5"},
                                        {"ens1f0-Tx-Rx-2", "2/2"},
                                        {"ena-mgmnt@pci:0000:00:05.0", "-/-"},
                                        {"ens1f0-rxtx-1", "1/1"},
                                        {"ens1f0-event-2", "-/-"},
                                        {"ens1f0-rx-6", "6/-"},
                                        {"ens1f0-q2-tx", "-/2"},
                                        {"ens1f0-fp-3", "3/3"},
                                        {"ens1f0-7", "7/7"},
                                        {"mana_q1@pci:7870:00:00.0", "1/1"},
                                        {"ens1f0", "-/-"}}) {
    const auto served = reading::queues_named_by(handler, "ens1f0");
    EXPECT_EQ(spell(served.receive) + '/' + spell(served.transmit), queues) << handler;
  }
}

TEST(Route, FallsBackOnTheOnlyTopmostInterface) {
  FakeHost host = two_nics();
  host.add_upper_interface("bond0", {"eth0", "eth1"});
  host.add_upper_interface("bond0.100", {"bond0"});
  host.add_upper_interface("tap0", {});
  host.add_tcp_controller({.interface = ""});
  EXPECT_EQ(first_connection(host).interface, "bond0.100");
  EXPECT_THAT(first_connection(host).ports, ElementsAre("eth0", "eth1"));
  host.add_upper_interface("bond0.200", {"bond0"});
  EXPECT_EQ(first_connection(host).interface, "");
}

}  // namespace
}  // namespace nvmebalance
