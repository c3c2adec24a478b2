#include <fmt/ranges.h>

#include "steering/hosts.hpp"

namespace nvmebalance {
namespace {

struct DriverCase {
  std::string name, driver;
  std::vector<std::string> handlers;  // of a NIC with two channels
  std::string queues;                 // for each handler: "receive/transmit"
  bool has_ntuple = false;
  unsigned capacity = 0;
  SettingKind ipv4{}, ipv6{};  // the lever that steers such a flow
};

std::string queues_of_vectors(const Nic& nic) {
  const auto spelt = [](std::optional<unsigned> queue) { return queue ? std::to_string(*queue) : "-"; };
  std::vector<std::string> all;
  all.reserve(nic.vectors.size());
  for (const NicVector& entry : nic.vectors)
    all.push_back(spelt(entry.receive_queue) + '/' + spelt(entry.transmit_queue));
  return fmt::to_string(fmt::join(all, " "));
}

class NicDrivers : public testing::TestWithParam<DriverCase> {};

TEST_P(NicDrivers, AreReadAndSteeredEachInItsWay) {
  const DriverCase& its = GetParam();
  for (const bool is_ipv6 : {false, true}) {
    FakeHost host =
        with_tcp(FakeWorkqueue::Bound, {.traddr = is_ipv6 ? "2001:DB8::a" : "192.0.2.10", .queues = {"0-3", "4-7"}},
                 {.driver = its.driver, .handlers = its.handlers});
    host.write(reading::steering_path("eth0"), SteeringState{with_table(2).table, its.has_ntuple, its.capacity}.text());
    connect(host, 40000, is_ipv6 ? "2001:db8::1" : "192.0.2.1");
    SteeringScene scene{host};
    ASSERT_EQ(queues_of_vectors(scene.snapshot.nics.at("eth0")), its.queues);

    scene.hashes = {{0, 2}, {1, 4}};
    scene.submit("1,5");
    std::set<SettingKind> levers;
    for (const Change& change : scene.plan().changes) {
      const SettingKind kind = change.setting.kind;
      if (kind_of(kind).lever == Lever::Ethtool || kind == SettingKind::RfsFlows) levers.insert(kind);
      if (kind == SettingKind::NtupleRule && is_ipv6) {
        EXPECT_THAT(change.setting.item, testing::StartsWith("2001:db8::a 4420 2001:db8::1 4000"));
      }
    }
    EXPECT_THAT(levers, ElementsAre(is_ipv6 ? its.ipv6 : its.ipv4));
  }
}

std::vector<DriverCase> driver_cases() {
  constexpr auto rule = SettingKind::NtupleRule, slot = SettingKind::RssSlot, rfs = SettingKind::RfsFlows;
  const std::string at = "@pci:0000:c1:00.0";
  // clang-format off
  return {
      {"mlx5", "mlx5_core", {"mlx5_async0" + at, "mlx5_comp0" + at, "mlx5_comp1" + at}, "-/- 0/0 1/1", false, 1024, rule, rule},
      {"ice", "ice", {"ice-0000:c1:00.0:ctrl-TxRx-0", "ice-eth0-TxRx-0", "ice-eth0-TxRx-1"}, "-/- 0/0 1/1", true, 512, rule, rule},
      {"ice_without_ntuple", "ice", {"ice-eth0-TxRx-0", "ice-eth0-TxRx-1"}, "0/0 1/1", false, 512, slot, slot},
      {"i40e", "i40e", {"i40e-eth0-TxRx-0", "i40e-eth0-TxRx-1", "i40e-0000:c1:00.0:fdir-TxRx-0"}, "0/0 1/1 -/-", true, 512, rule, rule},
      {"ixgbe", "ixgbe", {"eth0-TxRx-0", "eth0-TxRx-1", "eth0"}, "0/0 1/1 -/-", false, 2046, slot, slot},
      {"ixgbe_with_ntuple", "ixgbe", {"eth0-TxRx-0", "eth0-TxRx-1"}, "0/0 1/1", true, 2046, rule, slot},
      {"igb", "igb", {"eth0", "eth0-rx-0", "eth0-rx-1", "eth0-tx-0", "eth0-tx-1"}, "-/- 0/- 1/- -/0 -/1", true, 16, slot, slot},
      {"bnxt", "bnxt_en", {"eth0-rx-0", "eth0-rx-1", "eth0-tx-2", "eth0-tx-3"}, "0/- 1/- -/0 -/1", true, 8192, rule, rule},
      {"bnxt_without_ntuple", "bnxt_en", {"eth0-TxRx-0", "eth0-TxRx-1"}, "0/0 1/1", false, 8192, rfs, rfs},
      {"ena", "ena", {"ena-mgmnt" + at, "eth0-Tx-Rx-0", "eth0-Tx-Rx-1"}, "-/- 0/0 1/1", false, 0, slot, slot},
      {"gve", "gve", {"gve-ntfy-blk0" + at, "gve-ntfy-blk1" + at, "gve-ntfy-blk2" + at, "gve-ntfy-blk3" + at, "gve-ntfy-blk4" + at,
                      "gve-ntfy-blk5" + at, "gve-mgmnt" + at}, "-/0 -/1 -/- 0/- 1/- -/- -/-", true, 256, rule, rule},
      {"gve_old", "gvnic", {"eth0-ntfy-block.0", "eth0-ntfy-block.1", "eth0-ntfy-block.2", "eth0-ntfy-block.3", "eth0-mgmnt"},
       "-/0 -/1 0/- 1/- -/-", false, 0, slot, slot},
      {"mana", "mana", {"mana_hwc" + at, "mana_msi1" + at, "mana_msi2" + at}, "-/- 0/0 1/1", false, 0, slot, slot},
      {"mana_old", "mana", {"mana_hwc" + at, "mana_q0" + at, "mana_q1" + at}, "-/- 0/0 1/1", false, 0, slot, slot},
      {"virtio", "virtio_net", {"virtio0-config", "virtio0-input.0", "virtio0-output.0", "virtio0-input.1", "virtio0-output.1"},
       "-/- 0/- -/0 1/- -/1", false, 0, slot, slot},
  };
  // clang-format on
}

INSTANTIATE_TEST_SUITE_P(Each, NicDrivers, testing::ValuesIn(driver_cases()),
                         [](const auto& tested) { return tested.param.name; });

// With Socket Direct, every other channel has its vector on a second PCI function.
TEST(QueueIrqs, ComeFromNetlinkBeforeNames) {
  FakeHost host =
      with_tcp(FakeWorkqueue::Bound, {},
               {.first_irq = 50, .driver = "mlx5_core", .handlers = {"mlx5_comp0@pci:a", "mlx5_comp1@pci:a"}});
  host.add_nic({.name = "eth1", .first_irq = 60, .handlers = {"mlx5_comp0@pci:b"}});
  host.write("/run/nvmebalance/captured/queue-irqs-eth0", "rx 0 50\nrx 1 60\ntx 0 50\ntx 1 60");
  EXPECT_EQ(queues_of_vectors(read_snapshot(host.root()).nics.at("eth0")), "0/0 -/- 1/1");
}

TEST(RssTables, AreSpeltSoThatTheyReadBack) {
  for (const auto layout : {RssTable::Layout::Cyclic, RssTable::Layout::Blocks}) {
    RssTable table = RssTable::even(layout, 128, 6);
    EXPECT_EQ(table.value(6), "default");
    EXPECT_NE(table.value(8), "default");
    table.slots[17] = 3;
    EXPECT_THAT(table.value(6), testing::EndsWith("6,17=3"));
    EXPECT_EQ(RssTable::parse(table.value(6), 128, 6), table);
    EXPECT_TRUE(is_value_of(SettingKind::RssSlot, table.value(6)));
  }
  for (const char* bad : {"", "cyclic", "ring8", "cyclic8,1", "cyclic8,128=1", "blocks8,1=x"}) {
    EXPECT_FALSE(RssTable::parse(bad, 128, 8)) << bad;
  }
}

TEST(SteeringStates, ThatAreGarbledCostAWarningAndNoSetting) {
  for (const char* bad :
       {"version 2", "version 1\ntable 0 x", "version 1\nrule 1", "version 1\nrule 1 2 half a flow"}) {
    FakeHost host = steerable({});
    host.write(reading::steering_path("eth0"), bad);
    const Snapshot snapshot = read_snapshot(host.root());
    EXPECT_EQ(snapshot.warnings.size(), 1) << bad;
    EXPECT_TRUE(snapshot.partly_read.contains(Owner::Nic));
    EXPECT_FALSE(snapshot.settings.contains(table_id));
  }
}

}  // namespace
}  // namespace nvmebalance
