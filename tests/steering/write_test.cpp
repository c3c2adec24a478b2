#include "apply/bench.hpp"
#include "discover/recheck.hpp"
#include "engine/engine.hpp"
#include "engine/host_machine.hpp"
#include "levers/driver.hpp"
#include "steering/hosts.hpp"

namespace nvmebalance {
namespace {

const FakeNic ruled_nic{.channels = 8};
const reading::NtupleRule operators_rule{7, 1, "* * * 22"};

SteeringState state_of(const Bench& bench) {
  return SteeringState::parse(bench.root.read(reading::steering_path("eth0")).value()).value();
}

void set_state(const Bench& bench, const SteeringState& state) {
  bench.directory.write(reading::steering_path("eth0"), state.text());
}

TEST(Rules, TakeTheLastFreeLocationsAndAreDeletedAfterACrashAndAReconnect) {
  const SteeringState original = with_rules(8, 8, {operators_rule});
  Bench bench{steerable(original, ruled_nic)};
  EXPECT_THAT(bench.write({{rule_at(40001), "1"}, {rule_at(40002), "2"}, {rule_at(40003), "3"}}),
              Each(Status::Written));
  EXPECT_EQ(bench.change(rule_at(40002), "6"), Status::Written);
  std::set<unsigned> locations;
  for (const auto& rule : state_of(bench).rules) locations.insert(rule.location);
  EXPECT_THAT(locations, ElementsAre(4, 5, 6, 7));
  EXPECT_EQ(bench.value(rule_at(40002)), "6");

  bench.directory.write(reading::answers_path, "version 1\nsocket nvme0 192.0.2.1 50000\n");
  bench.restart();
  EXPECT_THAT(bench.restore(), testing::AllOf(testing::SizeIs(3), Each(Status::Written)));
  EXPECT_EQ(state_of(bench).text(), original.text());
  EXPECT_EQ(bench.journal(), JournalState{});
}

TEST(Rules, ThatSomebodyAddsForTheSameFlowOutlastOurs) {
  Bench bench{steerable(with_rules(8, 8, {}), ruled_nic)};
  ASSERT_EQ(bench.change(rule_at(40001), "1"), Status::Written);
  SteeringState state = state_of(bench);
  state.rules.insert(state.rules.begin(), {6, 1, flow_at(40001)});
  set_state(bench, state);
  EXPECT_THAT(bench.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(state_of(bench).text(), with_rules(8, 8, {{6, 1, flow_at(40001)}}).text());
}

TEST(Rules, AreRefusedByAFullTable) {
  Bench bench{steerable(with_rules(8, 1, {{0, 1, "* * * 22"}}), ruled_nic)};
  EXPECT_EQ(bench.change(rule_at(40001), "1"), Status::Refused);
  EXPECT_THAT(bench.journal().held, IsEmpty());
  EXPECT_EQ(state_of(bench).rules.size(), 1);
}

TEST(Rules, ThatTheDriverDropsAreForgottenAndThoseThatSomebodyChangesAreTheirs) {
  Bench bench{steerable(with_rules(8, 8), ruled_nic)};
  bench.write({{rule_at(40001), "1"}, {rule_at(40002), "2"}});
  bench.look();
  const Recheck recheck{bench.snapshot, read_outline(bench.root), bench.journal()};
  EXPECT_TRUE(recheck.still_holds(bench.root));
  set_state(bench, with_rules(8, 8, {{3, 5, flow_at(40002)}}));
  EXPECT_FALSE(recheck.still_holds(bench.root));
  EXPECT_THAT(bench.restore(), IsEmpty());
  EXPECT_THAT(bench.journal().yielded, ElementsAre(testing::Key(rule_at(40002))));
}

TEST(Rules, ThatWeTookOverComeBackAfterAReplacementThatFailedHalfWay) {
  const SteeringState original = with_rules(8, 8, {{7, 1, flow_at(40001)}});
  Bench bench{steerable(original, ruled_nic)};
  bench.system->fault = [](Step step, std::string_view text) {
    return step == Step::Write && mentions(text, "rule") ? EIO : 0;
  };
  EXPECT_EQ(bench.change(rule_at(40001), "5"), Status::Failed);
  EXPECT_THAT(state_of(bench).rules, IsEmpty());
  bench.system->fail(Step::Write, 0);
  bench.restore();
  EXPECT_EQ(state_of(bench).text(), original.text());
}

TEST(Rules, StayOursIfTheyAreReadInTheMiddleOfAReplacement) {
  Bench bench{steerable(with_rules(8, 8), ruled_nic)};
  JournalState journal{.held = {{rule_at(40001), {.written = "2", .intended = "5"}}}};
  journal = reconcile(journal, read_snapshot(bench.root)).journal;
  set_state(bench, with_rules(8, 8, {{7, 5, flow_at(40001)}}));
  journal = reconcile(journal, read_snapshot(bench.root)).journal;
  ASSERT_TRUE(journal.held.contains(rule_at(40001)));
  EXPECT_EQ(journal.held.at(rule_at(40001)).written, "5");
}

TEST(Rules, AreNotForgottenWhileTheNicDoesNotAnswer) {
  Bench bench{steerable(with_rules(8, 8), ruled_nic)};
  bench.change(rule_at(40001), "1");
  bench.directory.write(reading::steering_path("eth0"), "garbled");
  bench.look();
  EXPECT_EQ(bench.journal().held.size(), 1);
}

TEST(Slots, GoBackByAResetOrToTheCustomTable) {
  Bench even{steerable(with_table(8, RssTable::Layout::Blocks))};
  EXPECT_EQ(even.change(table_id, "blocks8,17=3"), Status::Written);
  EXPECT_EQ(state_of(even).table.slots[17], 3);
  EXPECT_THAT(even.restore(), ElementsAre(Status::Written));
  EXPECT_EQ(state_of(even).table, with_table(8).table);

  SteeringState custom = with_table(3);
  custom.table.slots[5] = 7;
  Bench taken{steerable(custom)};
  EXPECT_EQ(taken.change(table_id, "cyclic8,17=3"), Status::Written);
  taken.restart();
  taken.restore();
  EXPECT_EQ(state_of(taken).table, custom.table);
}

TEST(Slots, AreYieldedToAPersonAndNotToADriverThatLaysThemOutAfresh) {
  Bench bench{steerable(with_table(8))};
  bench.change(table_id, "cyclic8,17=3");
  set_state(bench, with_table(8, RssTable::Layout::Blocks));
  bench.look();
  EXPECT_THAT(bench.journal().yielded, IsEmpty());
  EXPECT_EQ(bench.change(table_id, "blocks8,17=3"), Status::Written);
  set_state(bench, with_table(2));
  EXPECT_THAT(bench.restore(), IsEmpty());
  EXPECT_EQ(state_of(bench).table, with_table(2).table);
}

const SettingId mask_id{SettingKind::NicIrqAffinity, "eth0", "eth0-TxRx-0"};

FakeHost driven_by(const std::string& driver) {
  FakeHost host = steerable(
      {}, {.affinity = {"1", "2"}, .first_irq = 50, .driver = driver, .handlers = {"eth0-TxRx-0", "eth0-TxRx-1"}});
  host.write("/proc/irq/50/affinity_hint", "08");
  return host;
}

TEST(NicMasks, ThatADriverRewritesAreNotYielded) {
  const auto yields = [](const std::string& driver, const std::string& mask) {
    Bench bench{driven_by(driver)};
    bench.change(mask_id, "5");
    bench.set(mask_id, mask);
    bench.look();
    return bench.journal().yielded.contains(mask_id);
  };
  for (const char* driver : {"ena", "bnxt_en"}) {
    EXPECT_FALSE(yields(driver, "3")) << "its hint";
    EXPECT_FALSE(yields(driver, "1")) << "the original";
    EXPECT_TRUE(yields(driver, "6")) << "a person's";
  }
  EXPECT_TRUE(yields("mlx5_core", "3"));
}

TEST(NicMasks, ThatChangeWithTheNumberOfChannelsAreTheDrivers) {
  for (const bool has_more_channels : {true, false}) {
    Bench bench{driven_by("virtio_net")};
    bench.change(mask_id, "5");
    HostMachine machine{bench.root, std::move(bench.writer)};
    Engine engine{machine, Engine::Pace::Continuous};
    engine.read({});
    if (has_more_channels) bench.directory.write("/sys/class/net/eth0/queues/rx-2/rps_cpus", "00");
    bench.set(mask_id, "6");
    engine.read({});
    EXPECT_EQ(machine.journal().yielded.contains(mask_id), !has_more_channels);
  }
}

TEST(NicMasks, ThatADriverReappliesKeepTheirOriginal) {
  Bench bench{driven_by("ice")};
  bench.change(mask_id, "5");
  Snapshot rebuilt = read_snapshot(bench.root);
  ++rebuilt.settings.at(mask_id).incarnation;
  const JournalState kept = reconcile(bench.journal(), rebuilt).journal;
  ASSERT_TRUE(kept.held.contains(mask_id));
  EXPECT_EQ(kept.held.at(mask_id).original, "1");

  // Half-way through, only the control vector is there.
  Snapshot halfway = rebuilt;
  halfway.settings.erase(mask_id);
  halfway.nics.at("eth0").vectors = {{.vector = halfway.nics.at("eth0").vectors.back().vector}};
  EXPECT_TRUE(reconcile(bench.journal(), halfway).journal.held.contains(mask_id));

  ++rebuilt.nics.at("eth0").incarnation;
  EXPECT_THAT(reconcile(bench.journal(), rebuilt).journal.held, IsEmpty()) << "another NIC of the same name";
}

TEST(NicMasks, MoveOneAtATimeWhereAMoveRestartsAQueue) {
  Bench bench{driven_by("bnxt_en")};
  std::vector<Time> written;
  bench.system->fault = [&](Step step, std::string_view) {
    if (step == Step::Write) written.push_back(Time::clock::now());
    return 0;
  };
  bench.write({{mask_id, "5"}, {{SettingKind::NicIrqAffinity, "eth0", "eth0-TxRx-1"}, "6"}});
  ASSERT_EQ(written.size(), 2);
  EXPECT_GE(written[1] - written[0], Duration{50});

  const ShellSteps steps =
      driver_of(mask_id.kind)
          .as_shell({.setting = mask_id, .path = bench.snapshot.settings.at(mask_id).path, .from = "1", .to = "5"},
                    bench.snapshot);
  EXPECT_EQ(steps.apply.back(), "sleep 0.05");
  EXPECT_EQ(steps.undo.back(), "sleep 0.05");
}

}  // namespace
}  // namespace nvmebalance
