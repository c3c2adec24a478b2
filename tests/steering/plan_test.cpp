#include <random>

#include "plan/shift.hpp"
#include "steering/hosts.hpp"

namespace nvmebalance {
namespace {

const FakeNic with_ntuple{.channels = 8, .driver = "ice"};

TEST(Steering, LandsEachFlowOnItsWorkersCpuAndSendsThroughTheSameChannel) {
  SteeringScene scene{steerable(with_table(8, RssTable::Layout::Blocks))};
  scene.submit("2,5-6");
  const Plan plan = scene.settle();
  EXPECT_EQ(scene.arrivals("2,5-6"), "2 5 6");
  for (const unsigned cpu : {2U, 5U, 6U}) EXPECT_THAT(scene.sends_on(cpu), ElementsAre(scene.queue_of(cpu)));
  EXPECT_THAT(targets(plan, SettingKind::RssSlot), ElementsAre(testing::MatchesRegex("blocks8(,[0-9]+=[0-7]){2}")));
  EXPECT_THAT(targets(plan, SettingKind::RfsFlows), IsEmpty());
  EXPECT_NEAR(plan.controllers[0].now.parts.at(Part::Arrival).value(), 1.0 / 3, 1e-9);
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Steering, RfsAloneIsNotOptimal) {
  FakeHost host = steerable(with_table(8), {.channels = 8, .rfs_flows = 4096, .driver = "igb"});
  host.write("/proc/sys/net/core/rps_sock_flow_entries", "32768");
  SteeringScene scene{host};
  scene.submit("2,5");
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.controllers[0].now.parts.at(Part::Receive), 1);
  EXPECT_EQ(plan.controllers[0].now.overall, 0.5);
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_ids(plan), ElementsAre("nic-tuned"));
}

TEST(Steering, HandsOurRfsBackOnceTheFlowsAreKnown) {
  SteeringScene scene{steerable(with_table(8))};
  scene.load("nvme0", "2,5");
  EXPECT_THAT(targets(scene.apply(), SettingKind::RfsFlows), testing::SizeIs(8));
  scene.observe();
  EXPECT_THAT(targets(scene.settle(), SettingKind::RfsFlows), testing::AllOf(testing::SizeIs(8), Each("0")));
}

TEST(Steering, GivesEachNodeAQueueBeforeAnyGetsASecond) {
  SteeringScene scene{steerable(with_table(2), {.channels = 2, .driver = "igb"})};
  scene.load("nvme0", {{CpuId{1}, 9000}, {CpuId{2}, 8000}, {CpuId{6}, 100}});
  scene.observe();
  EXPECT_THAT(targets(scene.settle(), SettingKind::RfsFlows), IsEmpty());
  EXPECT_EQ(scene.arrivals("1-2,6"), "1 1 6");
}

TEST(Steering, MovesTheVectorOfANicWithOneQueue) {
  SteeringScene scene{steerable({}, {.channels = 1, .driver = "virtio_net"})};
  scene.submit("5");
  EXPECT_THAT(scene.settle().changes, ElementsAre(Sets("5", Reason::FollowWorker)));
  scene.submit("2,5");
  EXPECT_THAT(targets(scene.settle(), SettingKind::RfsFlows), ElementsAre("4096"));
  EXPECT_THAT(advice_on(scene.plan(), "arrival-remote").text, HasSubstr("ethtool -L"));
}

TEST(Steering, TheBusierFlowGetsASharedSlotAndTheOtherRfs) {
  SteeringScene scene{steerable(with_table(8))};
  scene.hashes = {{2, 7}, {5, 7 + 128}};
  scene.load("nvme0", {{CpuId{2}, 3000}, {CpuId{5}, 9000}});
  scene.observe();
  EXPECT_THAT(targets(scene.settle(), SettingKind::RfsTable), ElementsAre("32768"));
  EXPECT_EQ(scene.arrivals("2,5"), "5 5");
  EXPECT_THAT(advice_on(scene.plan(), "arrival-remote").text, HasSubstr("share a slot"));
}

TEST(Steering, PrefersRulesAndTakesSlotsWhenTheyRunOut) {
  SteeringScene scene{steerable(with_rules(8, 3, {{0, 1, "* * * 22"}}), with_ntuple)};
  scene.hashes = {{2, 8}, {5, 16}, {6, 24}, {7, 32}};
  scene.submit("2,5-7");
  const Plan plan = scene.settle();
  EXPECT_THAT(targets(plan, SettingKind::NtupleRule), testing::SizeIs(2));
  EXPECT_THAT(targets(plan, SettingKind::RssSlot), testing::SizeIs(1));
  EXPECT_EQ(scene.arrivals("2,5-7"), "2 5 6 7");
}

TEST(Steering, TakesASlotWhenTheRuleIsRefused) {
  SteeringScene scene{steerable(with_rules(8, 64), with_ntuple)};
  scene.history.journal.refused = {{rule_at(40002), 0}, {rule_at(40005), 0}};
  scene.hashes = {{2, 8}, {5, 16}};
  scene.submit("2,5");
  EXPECT_THAT(targets(scene.settle(), SettingKind::NtupleRule), IsEmpty());
  EXPECT_EQ(scene.arrivals("2,5"), "2 5");
}

TEST(Steering, LeavesOthersRulesAloneUnlessItTakesOver) {
  const FakeHost host = steerable(with_rules(8, 64, {{0, 1, flow_at(40005)}, {1, 1, "* * * 40006"}}),
                                  {.channels = 8, .affinity = {"0", "1", "2", "3", "4", "5", "6", "7"}});
  SteeringScene polite{host};
  polite.submit("5-6");
  EXPECT_THAT(targets(polite.plan(), SettingKind::NtupleRule), IsEmpty());
  EXPECT_THAT(targets(polite.plan(), SettingKind::RssSlot), IsEmpty());
  EXPECT_THAT(advice_on(polite.plan(), "arfs").text, HasSubstr("eth0"));

  SteeringScene taking{host, "takeover: true"};
  taking.submit("5-6");
  EXPECT_THAT(targets(taking.plan(), SettingKind::NtupleRule), ElementsAre("5"));
}

TEST(Steering, GivesUpARuleThatAWiderOneOfSomebodysNowCovers) {
  SteeringScene scene{
      steerable(with_rules(8, 64, {}), {.channels = 8, .affinity = {"0", "1", "2", "3", "4", "5", "6", "7"}})};
  scene.submit("5");
  ASSERT_THAT(targets(scene.apply(), SettingKind::NtupleRule), ElementsAre("5"));
  scene.snapshot.nics.at("eth0").steering.under_wide_rule.insert(flow_at(40005));
  EXPECT_THAT(targets(scene.plan(), SettingKind::NtupleRule), ElementsAre(""));
}

TEST(Steering, LeavesACustomTableAloneUnlessItTakesOver) {
  const FakeHost host = steerable(with_table(4));
  SteeringScene polite{host};
  polite.submit("2,5");
  const Plan plan = polite.plan();
  EXPECT_THAT(targets(plan, SettingKind::RssSlot), IsEmpty());
  EXPECT_THAT(targets(plan, SettingKind::RfsTable), ElementsAre("32768"));
  EXPECT_THAT(advice_ids(plan), ElementsAre("arrival-remote"));
  EXPECT_THAT(advice_on(plan, "arrival-remote").text, HasSubstr("takeover"));

  SteeringScene taking{host, "takeover: true"};
  taking.hashes = {{2, 4}, {5, 8}};
  taking.submit("2,5");
  EXPECT_THAT(targets(taking.settle(), SettingKind::RssSlot), ElementsAre(testing::StartsWith("cyclic4,")));
  EXPECT_EQ(taking.arrivals("2,5"), "2 5");
}

TEST(Steering, SendsNoFlowToAQueueThatACustomTableLeavesOut) {
  SteeringState state = with_rules(8, 64);
  state.table = with_table(4).table;
  const FakeHost host = steerable(state, {.channels = 8, .affinity = {"0", "1", "2", "3", "4", "5", "6", "7"}});
  SteeringScene polite{host};
  polite.submit("5");
  EXPECT_THAT(targets(polite.settle(), SettingKind::NtupleRule), ElementsAre(testing::Lt("4")));
  EXPECT_EQ(polite.arrivals("5"), "5");

  SteeringScene taking{host, "takeover: true"};
  taking.submit("5");
  EXPECT_THAT(targets(taking.plan(), SettingKind::NtupleRule), ElementsAre("5"));
}

TEST(Steering, WritesNoSlotForAHashThatTheTableDoesNotExplain) {
  SteeringScene scene{steerable(with_table(8))};
  scene.hashes = {{2, 8}, {5, 16}};
  scene.submit("2,5");
  for (auto& [id, queue] : scene.activity.controllers["nvme0"].queues) queue.flow->receive_queue = 7;
  EXPECT_THAT(targets(scene.plan(), SettingKind::RssSlot), IsEmpty());
  EXPECT_THAT(targets(scene.plan(), SettingKind::RfsTable), ElementsAre("32768"));
}

TEST(Steering, FallsBackOnRfsIfTheNicIgnoresOurSlots) {
  SteeringScene scene{steerable(with_table(8))};
  scene.hashes = {{2, 8}, {5, 16}};
  scene.submit("2,5");
  const Activity as_before = scene.activity;
  scene.settle();
  scene.now += std::chrono::seconds{5};
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.activity = as_before;
  EXPECT_THAT(targets(scene.plan(), SettingKind::RfsTable), ElementsAre("32768"));
}

TEST(Steering, GivesNoAdviceOnFlowsTooLightToSteer) {
  SteeringScene scene{steerable(with_table(8))};
  scene.load("nvme0", "0-7", 8 * least_busy_rate / 2);
  scene.observe();
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("arrival-remote")));
}

TEST(Steering, ObeysTheNetworkPolicy) {
  SteeringScene scene{steerable(with_rules(8, 1), with_ntuple)};
  scene.hashes = {{2, 8}, {5, 16}};
  scene.submit("2,5");
  const std::size_t written = scene.settle().changes.size();
  scene.activity.nic_bytes["eth0"] *= 10;
  EXPECT_THAT(scene.plan().changes,
              testing::AllOf(testing::SizeIs(written), Each(testing::Field(&Change::reason, Reason::HandBack))));

  SteeringScene off{steerable(with_rules(8, 64), with_ntuple), "network: off"};
  off.submit("2,5");
  EXPECT_THAT(off.plan().changes, IsEmpty());
}

TEST(Steering, KeepsAnIdleFlowsRuleUntilItsSocketHasGone) {
  SteeringScene scene{steerable(with_rules(8, 64), with_ntuple)};
  scene.submit("2,5");
  scene.settle();
  scene.submit("5");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.snapshot.nics.at("eth0").steering.rules.erase(rule_at(40002));
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("", Reason::HandBack)));
}

TEST(Steering, DoesNotSteerAFlowWhoseSocketHasGone) {
  SteeringScene scene{steerable(with_table(8))};
  scene.first_port = 50000;
  scene.hashes = {{2, 8}, {5, 16}};
  scene.submit("2,5");
  EXPECT_THAT(targets(scene.plan(), SettingKind::RssSlot), IsEmpty());
}

TEST(Steering, ReconnectsDoNotFillTheTable) {
  std::mt19937 random{14};
  SteeringScene scene{steerable(with_table(8, RssTable::Layout::Blocks))};
  for (int round = 0; round < 40; ++round) {
    const auto hash = static_cast<std::uint32_t>(random());
    scene.hashes = {{2, hash}, {5, hash + 1 + static_cast<std::uint32_t>(random() % 100)}};
    scene.now += std::chrono::minutes{1};
    scene.submit("2,5");
    scene.settle();
    ASSERT_EQ(scene.arrivals("2,5"), "2 5");
    ASSERT_LE(std::ranges::count(scene.snapshot.settings.at(table_id).value, '='), 8);
  }
}

TEST(Steering, SpreadsOurTableOverNewChannels) {
  SteeringState state = with_table(4);
  state.table.slots[9] = 3;
  SteeringScene scene{steerable(state)};
  scene.history.journal.held[table_id] = {.original = "default", .written = "cyclic4,9=3"};
  scene.hashes = {{2, 8}, {5, 16}};
  scene.submit("2,5");
  EXPECT_THAT(targets(scene.settle(), SettingKind::RssSlot), ElementsAre(testing::StartsWith("cyclic8,")));
}

TEST(Steering, AimsAtTheSubmitterWhereTheWorkerFollows) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound, {}, {.channels = 8, .driver = "igb"});
  host.write(reading::steering_path("eth0"), with_table(8).text());
  connect(host);
  SteeringScene scene{host};
  const auto arrival_for = [&](std::string_view from) {
    scene.submit(from);
    scene.settle();
    return scene.arrivals("0");
  };
  EXPECT_EQ(arrival_for("6"), "6");
  EXPECT_THAT(scene.sends_on(4), ElementsAre(scene.queue_of(0)));
  EXPECT_EQ(arrival_for("5"), "6") << "a submitter is not chased inside its cache";
  EXPECT_EQ(arrival_for("1"), "1");
}

TEST(Steering, KeepsInterruptsOffAnExcludedCpu) {
  SteeringScene scene{steerable(with_table(8)), "exclude_cpus: 5"};
  scene.submit("5");
  EXPECT_THAT(scene.settle().changes, Each(testing::Field(&Change::reason, Reason::FollowWorker)));
  EXPECT_THAT(scene.arrivals("5"), Within("4,6-7"));
}

TEST(Steering, KeepsADriversTransmitMapAndLeavesAPersons) {
  const auto xps_changes = [](const std::string& driver, const char* first_mask) {
    FakeHost host = steerable(with_table(2), {.channels = 2, .driver = driver});
    host.write("/sys/class/net/eth0/queues/tx-0/xps_cpus", first_mask);
    host.write("/sys/class/net/eth0/queues/tx-1/xps_cpus", "03");
    SteeringScene scene{host};
    scene.submit("1-2,5");
    return targets(scene.settle(), SettingKind::Xps);
  };
  EXPECT_THAT(xps_changes("ice", "fc"), ElementsAre("3-7", "0-2"));
  EXPECT_THAT(xps_changes("igb", "fc"), IsEmpty());
}

TEST(Steering, TouchesOnlyThePortOfABondThatCarriesTheFlow) {
  FakeHost host;
  for (const char* name : {"eth0", "eth1"}) {
    host.add_nic({.name = name, .channels = 8, .driver = "igb"});
    host.write(reading::steering_path(name), with_table(8).text());
  }
  host.add_upper_interface("bond0", {"eth0", "eth1"});
  host.add_tcp_controller({.interface = "bond0", .queues = {"0", "1", "2", "3", "4", "5", "6", "7"}});
  connect(host);
  SteeringScene scene{host};
  scene.submit("5");
  for (const Change& change : scene.settle().changes) EXPECT_EQ(change.setting.device, "eth0");
  EXPECT_EQ(scene.arrivals("5"), "5");
}

TEST(Steering, AFailoverOrANewFlowCallsForAFullSample) {
  SteeringScene scene{steerable(with_table(8))};
  scene.submit("5");
  scene.activity.seconds = 0.1;
  scene.activity.nic_bytes["eth1"] = 0;
  const Activity before = scene.activity;
  const auto has_shifted = [&] { return load_has_shifted(before, scene.activity, scene.snapshot.processors); };
  EXPECT_FALSE(has_shifted());
  std::swap(scene.activity.nic_bytes["eth0"], scene.activity.nic_bytes["eth1"]);
  EXPECT_TRUE(has_shifted());
  scene.activity = before;
  scene.load("nvme0", "6");
  EXPECT_TRUE(has_shifted());
}

}  // namespace
}  // namespace nvmebalance
