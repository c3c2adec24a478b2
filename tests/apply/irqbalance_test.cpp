#include "discover/irq/irqbalance.hpp"

#include "bench.hpp"
#include "history/bans.hpp"
#include "mock_irqbalance.hpp"
#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

using MockState = MockIrqbalance::State;
constexpr Reason keep = Reason::KeepFromIrqbalance;

TEST(Irqbalance, BansAreMergedAndOnlyOursWithdrawn) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100, "30"};
  bench.look();
  EXPECT_THAT(bench.write({{ban_list, "30,41-42", keep}, {second_vector, "5"}}), testing::Each(Status::Written));
  EXPECT_EQ(irqbalance.state().bans, "30,41-42");
  EXPECT_FALSE(bench.journal().held.at(second_vector).exposed);

  irqbalance.set(&MockState::bans, "31,41-42,70000");
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Written, Status::Written));
  EXPECT_EQ(bench.outcomes.back().change.setting, ban_list);
  EXPECT_EQ(irqbalance.state().bans, "31,70000");
  EXPECT_EQ(irqbalance.state().ban_commands, 2U);
  EXPECT_EQ(bench.journal(), JournalState{});
}

TEST(Irqbalance, AnEditAfterThePlanIsNotOverwritten) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100};
  bench.look();
  irqbalance.set(&MockState::bans, "30");
  EXPECT_THAT(bench.write({{ban_list, "41-42", keep}}), testing::ElementsAre(Status::Stale));
  EXPECT_EQ(irqbalance.state().ban_commands, 0U);
}

TEST(Irqbalance, ABanThatDidNotTakeIsAFailure) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100};
  irqbalance.set(&MockState::ignores_bans, true);
  bench.look();
  EXPECT_THAT(bench.write({{ban_list, "42", keep}, {second_vector, "5"}}),
              testing::ElementsAre(Status::Failed, Status::Written));
  EXPECT_FALSE(bench.journal().held.contains(ban_list));
  EXPECT_TRUE(bench.journal().held.at(second_vector).exposed);
}

TEST(Irqbalance, ItsEnvironmentFileIsNoEvidence) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100};
  bench.directory.write("/etc/default/irqbalance", "OPTIONS=\"--banirq=42\"\n");
  EXPECT_EQ(bench.value(ban_list), "");
}

TEST(Irqbalance, AListThatWouldBeCutIsNeverSent) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100};
  EXPECT_EQ(bench.change(ban_list, "100-299", keep), Status::Failed);
  EXPECT_THAT(bench.error(), testing::HasSubstr("200 IRQs does not fit in the 500 bytes"));
  EXPECT_EQ(irqbalance.state().ban_commands, 0U);
  EXPECT_EQ(bench.change(ban_list, "100-219", keep), Status::Written);
  EXPECT_EQ(irqbalance.state().bans, "100-219");
}

TEST(Irqbalance, NoneOfThreeHundredVectorsIsLostInSilence) {
  FakeHost host;
  host.add_drive({.queues = std::vector<FakeQueue>(300, {"4-7", "0"}), .vectors = FakeVectors::Xen, .first_irq = 99});
  Bench bench{host};
  MockIrqbalance irqbalance{bench.directory, 100, "30"};
  bench.look();
  const Plan plan = make_plan(bench.snapshot, {}, {}, {.journal = bench.writer->journal()});
  EXPECT_THAT(bench.writer->apply(bench.snapshot, plan.changes),
              testing::Each(testing::Field(&Outcome::status, Status::Written)));
  EXPECT_EQ(irqbalance.state().bans, "30,100-218");
  EXPECT_THAT(plan.advice, testing::Contains(testing::Field(&Advice::text, testing::HasSubstr("181 of our 300"))));
  bench.restore();
  EXPECT_EQ(irqbalance.state().bans, "30");
}

TEST(Irqbalance, UnresponsiveIsNotTheSameAsNoBans) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100, "42"};
  irqbalance.set(&MockState::banned_cpus, "00000030");
  bench.look();
  const Irqbalance before = bench.snapshot.irqbalance;
  EXPECT_EQ(bench.snapshot.processors.reserved, cpus("4-5"));

  irqbalance.set(&MockState::unresponsive, true);
  for (int pass = 0; pass < 4; ++pass) {  // more than its backlog holds
    bench.look();
    EXPECT_TRUE(bench.snapshot.irqbalance.running && bench.snapshot.irqbalance.unresponsive);
    EXPECT_FALSE(split_bans(bench.snapshot, {}).known);
  }
  keep_banned_cpus(before, bench.snapshot);
  EXPECT_EQ(bench.snapshot.processors.reserved, cpus("4-5"));
  irqbalance.wake();
  EXPECT_EQ(irqbalance.state().broken_pipes, 0U);
}

TEST(Irqbalance, ABanThatIsConfirmedLateIsStillWithdrawn) {
  Bench bench;
  MockIrqbalance irqbalance{bench.directory, 100, "30"};
  irqbalance.set(&MockState::unresponsive_after_ban, true);
  bench.waits_for_writes = false;
  EXPECT_EQ(bench.change(ban_list, "30,42", keep), Status::Blocked);
  while (irqbalance.state().ban_commands == 0) std::this_thread::yield();

  bench.restart();
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Busy));
  irqbalance.wake();
  while (!bench.snapshot.irqbalance.bans || PendingWrite::is_under_way(bench.root, ban_list)) bench.look();
  bench.waits_for_writes = true;
  EXPECT_THAT(bench.restore(), testing::ElementsAre(Status::Written));
  EXPECT_EQ(irqbalance.state().bans, "30");
  EXPECT_EQ(bench.journal(), JournalState{});
}

TEST(Irqbalance, ABanThatHasNotLandedYetKeepsItsEntry) {
  Bench bench;
  const MockIrqbalance irqbalance{bench.directory, 100, "30"};
  const JournalState journal{
      .held = {{ban_list, {.original = "30", .written = "30", .incarnation = 100, .intended = "30,42"}}}};
  EXPECT_EQ(reconcile(journal, read_snapshot(bench.root, {.blocked = {ban_list}})).journal, journal);
}

TEST(Irqbalance, ARestartIsNoticedAndHasNoneOfOurBans) {
  Bench bench;
  std::optional<MockIrqbalance> irqbalance{std::in_place, bench.directory, 100};
  bench.change(ban_list, "41-42", keep);
  for (const int pid : {101, 99}) {
    const auto sockets = irqbalance_sockets(bench.root);
    irqbalance.emplace(bench.directory, pid, "41");
    EXPECT_NE(irqbalance_sockets(bench.root), sockets);
    EXPECT_EQ(bench.change(ban_list, "41-42", keep), Status::Written);
    EXPECT_EQ(bench.snapshot.irqbalance.pid, pid);
  }
  bench.restore();
  EXPECT_EQ(irqbalance->state().bans, "41");
  irqbalance.reset();
  EXPECT_FALSE(read_snapshot(bench.root).irqbalance.running);
}

TEST(Irqbalance, WithoutASocketIsStillRunning) {
  Bench bench;
  EXPECT_FALSE(bench.snapshot.irqbalance.running);
  bench.directory.write("/proc/812/comm", "irqbalance\n");
  bench.look();
  EXPECT_TRUE(bench.snapshot.irqbalance.running);
  EXPECT_FALSE(bench.snapshot.irqbalance.bans || bench.snapshot.irqbalance.unresponsive);
}

TEST(Irqbalance, ARootReachesNoSocketOutsideItself) {
  Bench bench;
  const TemporaryDirectory outside;
  const MockIrqbalance irqbalance{outside, 100};
  std::filesystem::create_directories(bench.directory / "run/irqbalance");
  const std::string socket = "run/irqbalance/irqbalance100.sock";
  std::filesystem::create_symlink(outside / socket, bench.directory / socket);
  EXPECT_FALSE(read_snapshot(bench.root).irqbalance.bans);
}

TEST(Irqbalance, AReplyThatIsCutShortIsNotAShorterList) {
  EXPECT_EQ(irq_list(parse_irqbalance_setup("SLEEP 10 IRQ 30 LOAD 0 DIFF 0 CLASS 0 BANNED 0").value().banned_irqs),
            "30");
  for (const char* reply : {"", "SLEEP 10 IRQ 30 LOAD 0", "SLEEP 10 IRQ x BANNED 0", "SLEEP 10 BANNED zz"}) {
    EXPECT_FALSE(parse_irqbalance_setup(reply)) << reply;
  }
}

}  // namespace
}  // namespace nvmebalance
