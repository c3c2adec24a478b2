#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

std::vector<Change> nic_changes(const Plan& plan) {
  std::vector<Change> changes = plan.changes;
  std::erase_if(changes, [](const Change& change) { return change.setting.kind < SettingKind::NicIrqAffinity; });
  return changes;
}

FakeHost without_rfs(FakeHost host) {
  host.remove("/proc/sys/net/core/rps_sock_flow_entries");
  return host;
}

TEST(Network, SteersFlowsToABoundWorkerAndLeavesTheVectors) {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {}, {.affinity = {"4", "5"}})};
  scene.load("nvme0", "5");
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::RfsTable), ElementsAre("32768"));
  EXPECT_THAT(targets(plan, SettingKind::RfsFlows), ElementsAre("4096", "4096"));
  EXPECT_EQ(plan.changes.size(), 3);
  EXPECT_EQ(plan.controllers[0].planned.parts.at(Part::Worker), 0);
  EXPECT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
}

TEST(Network, BringsOnlyLiveVectorsToTheNicsNodeAndSpreadsThem) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound, {}, {.leftover_vectors = 6, .affinity = {"0", "0"}})};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.plan(), SettingKind::NicIrqAffinity), ElementsAre("4", "5"));
}

TEST(Network, MovesVectorsWithoutRfs) {
  Scene scene{without_rfs(with_tcp(FakeWorkqueue::Bound, {}, {.affinity = {"4", "5"}}))};
  scene.load("nvme0", "5");
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("0", Reason::FollowWorker), Sets("1", Reason::FollowWorker)));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Network, UsesRpsWhenNothingElseMoves) {
  Scene scene{without_rfs(with_tcp(FakeWorkqueue::Bound, {}, {.affinity = {"4", "5"}, .managed = true}))};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.apply(), SettingKind::Rps), ElementsAre("0-3", "0-3"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Network, DoesNotSteerFlowsOntoAWorkersExcludedCpu) {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {}, {.affinity = {"4", "5"}, .managed = true}), "exclude_cpus: 0"};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.plan(), SettingKind::RfsFlows), IsEmpty());
  EXPECT_THAT(targets(scene.plan(), SettingKind::Rps), ElementsAre("1-3", "1-3"));
}

TEST(Network, MapsTransmitQueuesOnlyWhereNoneIsMapped) {
  FakeHost host = with_tcp(FakeWorkqueue::Bound, {}, {.affinity = {"1", "5"}});
  Scene unmapped{host};
  unmapped.load("nvme0", "5");
  EXPECT_THAT(targets(unmapped.plan(), SettingKind::Xps), ElementsAre("0-3", "4-7"));

  host.write("/sys/class/net/eth0/queues/tx-0/xps_cpus", "ff");
  Scene mapped{host};
  mapped.load("nvme0", "5");
  EXPECT_THAT(targets(mapped.plan(), SettingKind::Xps), IsEmpty());
}

TEST(Network, SteersEveryPortOfABondAndNoOtherNic) {
  FakeHost host;
  host.load_tcp_module({.workqueue = FakeWorkqueue::Unbound});
  for (const char* name : {"eth0", "eth1", "eth2"}) host.add_nic({.name = name, .affinity = {"0", "1"}});
  host.add_upper_interface("bond0", {"eth1", "eth2"});
  host.add_tcp_controller({.interface = "bond0"});
  Scene scene{host};
  scene.load("nvme0", "5");
  scene.activity.nic_bytes["eth1"] += std::exchange(scene.activity.nic_bytes["eth2"], 0);
  std::set<std::string> devices;
  for (const Change& change : nic_changes(scene.plan())) devices.insert(change.setting.device);
  EXPECT_THAT(devices, ElementsAre("eth1", "eth2", "net.core"));
}

TEST(Network, IsLeftAloneWhenOffOrMostlyOtherTraffic) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound), "network: off"};
  scene.load("nvme0", "5");
  EXPECT_THAT(nic_changes(scene.plan()), IsEmpty());
  EXPECT_THAT(advice_ids(scene.plan()), Contains("network-off"));

  scene.policy.network = NetworkUse::Auto;
  scene.activity.nic_bytes["eth0"] *= 3;
  EXPECT_THAT(nic_changes(scene.plan()), IsEmpty());
  EXPECT_THAT(advice_ids(scene.plan()), Contains("nic-shared"));

  scene.policy.network = NetworkUse::Always;
  EXPECT_THAT(nic_changes(scene.plan()), Not(IsEmpty()));
}

TEST(Network, GoesBackWhenOtherTrafficTakesOverButNotForAPause) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.load("nvme0", "5");
  const auto taken = nic_changes(scene.apply());
  scene.load("nvme0", "");
  scene.activity.nic_bytes["eth0"] = 50'000;
  EXPECT_THAT(scene.plan().changes, IsEmpty());

  scene.activity.nic_bytes["eth0"] = 1e8;
  const auto returned = nic_changes(scene.plan());
  ASSERT_EQ(returned.size(), taken.size());
  for (const Change& change : taken) {
    EXPECT_THAT(returned, Contains(testing::AllOf(testing::Field(&Change::setting, change.setting),
                                                  Sets(change.from, Reason::HandBack))));
  }
}

TEST(Network, GoesBackWithTheLastControllerButNotWhileItReconnects) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.load("nvme0", "5");
  scene.apply();
  scene.load("nvme0", "");
  scene.snapshot.controllers[0].state = "connecting";
  EXPECT_THAT(scene.plan().changes, IsEmpty());

  scene.snapshot.controllers.clear();
  scene.apply();
  EXPECT_THAT(scene.history.journal.held, IsEmpty());
}

TEST(Network, YieldsToRpsThatSomebodySet) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound, {}, {.affinity = {"0", "1"}, .rps = "2-3"})};
  scene.load("nvme0", "5");
  EXPECT_THAT(nic_changes(scene.plan()), IsEmpty());
  EXPECT_THAT(advice_ids(scene.plan()), Contains("nic-tuned"));
  scene.policy.takeover = true;
  EXPECT_EQ(scene.plan().controllers[0].planned.overall, 1);
}

TEST(Network, IsNoMatterForAnOperatorBeforeALoadIsSeen) {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {.queues = {"0", "1", "2", "3", "4", "5", "6", "7"}})};
  EXPECT_THAT(scene.plan().advice, IsEmpty());
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
  scene.load("nvme0", "");
  EXPECT_THAT(scene.plan().advice, IsEmpty());
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Network, LeavesExcludedCpusOnTheRightNodeToo) {
  for (const int nic_node : {0, 1}) {
    SCOPED_TRACE(nic_node);
    Scene scene{with_tcp(FakeWorkqueue::Unbound, {}, {.node = nic_node, .affinity = {"4", "5"}}), "exclude_cpus: 4-5"};
    scene.load("nvme0", "6");
    EXPECT_THAT(targets(scene.apply(), SettingKind::NicIrqAffinity), UnorderedElementsAre("6", "7"));
    EXPECT_THAT(scene.plan().changes, IsEmpty());
  }
}

TEST(Network, StaysOnIsolatedCpusThatThePolicyDoesNotName) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound, {}, {.affinity = {"4", "5"}}, {.isolated = "4-5"})};
  scene.load("nvme0", "6");
  EXPECT_THAT(nic_changes(scene.plan()), IsEmpty());
}

TEST(Network, GoesToTheDevicesNodeWithTheWorkerBeforeALoadIsSeen) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound), "{strategy: device, network: always}"};
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueCpus), ElementsAre("4-7"));
  EXPECT_THAT(targets(plan, SettingKind::NicIrqAffinity), ElementsAre(Within("4-7"), Within("4-7")));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(SharedLevers, KeepToOneControllersCpusWhereThatServesAll) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound);
  host.add_tcp_controller({});
  Scene scene{host, "rules: [{match: {name: nvme0}, cpus: 6-7}]"};
  scene.load("nvme0", "6");
  scene.load("nvme1", "7");
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueCpus), ElementsAre("6-7"));
  EXPECT_THAT(targets(plan, SettingKind::NicIrqAffinity), UnorderedElementsAre("6", "7"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());

  scene.load("nvme1", "1");
  EXPECT_THAT(targets(scene.apply(), SettingKind::WorkqueueCpus), ElementsAre("0-3,6-7"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(SharedLevers, GiveTheirReasonToAWorkerThatFollowsItsFlow) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound);
  host.add_tcp_controller({});
  Scene scene{host};
  scene.load("nvme0", "1");
  scene.load("nvme1", "5");
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.controllers[0].queues.back().reason, Reason::InPlace);
  EXPECT_EQ(plan.controllers[1].queues.back().reason, Reason::FollowSubmitters);
}

TEST(SharedLevers, KeepAWorkerOnItsNodeInThePlanThatHandsBackItsNic) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound);
  host.add_tcp_controller({});
  Scene scene{host};
  scene.load("nvme0", "1");
  scene.load("nvme1", "5");
  scene.apply();

  scene.load("nvme0", "");
  scene.activity.nic_bytes["eth0"] *= 10;
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::RfsTable), ElementsAre("0"));
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueCpus), ElementsAre("4-7"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(DiscoveryController, NeitherCloudsTheVerdictNorHoldsOnToTheNic) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound);
  const std::string discovery = host.add_tcp_controller({});
  host.write(discovery + "/queue_count", "1");
  host.remove(discovery + "/nvme1c1n1");
  Scene scene{host};
  scene.load("nvme0", "5");
  scene.apply();
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);

  scene.snapshot.controllers.erase(scene.snapshot.controllers.begin());
  scene.apply();
  EXPECT_THAT(scene.history.journal.held, IsEmpty());
}

}  // namespace
}  // namespace nvmebalance
