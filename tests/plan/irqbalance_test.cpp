#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

Scene beside_irqbalance(const FakeHost& host, const std::string& bans) {
  Scene scene{host};
  const SettingId id{SettingKind::IrqbalanceBan, "irqbalance", ""};
  scene.snapshot.irqbalance = {.running = true, .bans = id, .pid = 77};
  scene.snapshot.settings[id] = {.value = bans, .incarnation = 77};
  return scene;
}

FakeHost misplaced_on_xen() {
  return with_drive({.queues = {{"0-3", "6"}, {"4-7", "1"}}, .vectors = FakeVectors::Xen});
}

TEST(Bans, AreMergedWithTheOperatorsAndSentFirstAndOnce) {
  Scene scene = beside_irqbalance(misplaced_on_xen(), "30");
  EXPECT_THAT(scene.apply().changes.at(0), Sets("30,41-42", Reason::KeepFromIrqbalance));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.policy.strategy = Strategy::Ignore;
  EXPECT_THAT(scene.plan().changes, Contains(Sets("30", Reason::HandBack)));
}

TEST(Bans, AreNotNeededOnAStockHost) {
  for (const auto vectors : {FakeVectors::Managed, FakeVectors::Writable}) {
    EXPECT_THAT(beside_irqbalance(with_drive({.vectors = vectors}), "").plan().changes, IsEmpty());
  }
}

TEST(Bans, OfTheOperatorKeepUsOffAVector) {
  Scene scene = beside_irqbalance(misplaced_on_xen(), "41");
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre(Within("4-7")));
  scene.policy.takeover = true;
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre(Within("0-3"), Within("4-7")));
}

TEST(Bans, ThatTheOperatorAddsLaterKeepUsOffToo) {
  Scene scene = beside_irqbalance(with_drive(shared_vector()), "");
  scene.load("nvme0", "5");
  const SettingId bans = scene.apply().changes.at(0).setting;
  scene.history.journal.held.erase(bans);
  scene.load("nvme0", "1");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Bans, StayOnAVectorThatWeYield) {
  Scene scene = beside_irqbalance(misplaced_on_xen(), "");
  const SettingId vector = scene.apply().changes.at(1).setting;
  scene.history.journal.held.erase(vector);
  scene.history.journal.yielded.emplace(vector, 0);
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Bans, ThatAreUnknownHoldBackOurMoves) {
  Scene scene{misplaced_on_xen()};
  scene.snapshot.irqbalance = {.running = true, .pid = 77, .unresponsive = true};
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.snapshot.irqbalance.unresponsive = false;
  EXPECT_EQ(scene.plan().changes.size(), 2);
  EXPECT_THAT(advice_on(scene.plan(), "irqbalance-unreachable").text, HasSubstr("--banmod=nvme"));
}

TEST(Bans, ThatDoNotFitAreCounted) {
  FakeHost host;
  for (unsigned drive = 0; drive < 75; ++drive) {
    host.add_drive(
        {.queues = {{"0-1"}, {"2-3"}, {"4-5"}, {"6-7"}}, .vectors = FakeVectors::Xen, .first_irq = 100 + 5 * drive});
  }
  Scene scene = beside_irqbalance(host, "30");
  const Plan plan = scene.apply();
  const std::size_t banned = cpus(targets(plan, SettingKind::IrqbalanceBan).at(0)).size() - 1;
  EXPECT_GT(banned, 100);
  EXPECT_THAT(advice_on(plan, "irqbalance-list-full").text, HasSubstr(std::to_string(300 - banned) + " of our 300"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

}  // namespace
}  // namespace nvmebalance
