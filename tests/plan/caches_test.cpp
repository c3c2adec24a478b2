#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

// One node with an L3 for each eight of its 64 CPUs. The first of four queues fires on CPU 15.
Scene eight_caches(FakeVectors vectors) {
  Scene scene{with_drive(
      {.node = 0,
       .queues = {{.cpus = "0-15", .effective = "15"}, {"16-31", "", "31"}, {"32-47", "", "47"}, {"48-63", "", "63"}},
       .vectors = vectors},
      {.nodes = {{"0-63"}}})};
  scene.group(&Cpu::l3, 8);
  return scene;
}

// An unbound worker that is seen on `worker`, with an L3 for each two of eight CPUs.
Scene unbound_in_four_caches(const char* submitters, const char* worker, double rate = 300) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.group(&Cpu::l3, 2);
  scene.load("nvme0", submitters, rate);
  QueueActivity& queue = scene.activity.controllers["nvme0"].queues[QueueId{1}];
  queue.handled = queue.received = evenly(cpus(worker), rate);
  return scene;
}

TEST(Caches, AManagedVectorInAnotherL3NeedsAnOperator) {
  Scene scene = eight_caches(FakeVectors::Managed);
  scene.load("nvme0", "0-7", 800'000);
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.controllers[0].now.overall, 1);
  EXPECT_EQ(plan.controllers[0].now.cache, 0);
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_ids(plan), ElementsAre("other-cache"));
  EXPECT_THAT(plan.advice.at(0).text, testing::ContainsRegex("CPUs 0-7 .* CPU 15, in another L3.* CPUs 8-15"));
}

TEST(Caches, AWritableVectorMovesIntoItsSubmittersL3) {
  for (const FakeVectors vectors : {FakeVectors::Xen, FakeVectors::Writable}) {
    for (const double rate : {100, 800'000}) {
      Scene scene = eight_caches(vectors);
      scene.load("nvme0", "0-7", rate);
      const Plan plan = scene.apply();
      EXPECT_THAT(plan.controllers[0].queues[1].planned.list(), Within("0-7"));
      EXPECT_EQ(plan.controllers[0].planned.cache, 1);
      EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
    }
  }
}

TEST(Caches, AQueueThatServesTwoL3sEvenlyIsAsGoodAsItGets) {
  for (const FakeVectors vectors : {FakeVectors::Managed, FakeVectors::Writable}) {
    Scene scene = eight_caches(vectors);
    scene.load("nvme0", "0-15");
    EXPECT_NEAR(scene.plan().controllers[0].now.cache.value(), 0.5, 1e-9);
    EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  }
}

TEST(Caches, AreUnknownWhereOnlyInterruptsWereCounted) {
  Scene scene = eight_caches(FakeVectors::Managed);
  scene.activity.controllers["nvme0"] = {.source = ActivitySource::Interrupts,
                                         .queues = {{QueueId{1}, {.handled = {{CpuId{15}, 5000}}}}}};
  EXPECT_EQ(scene.plan().controllers[0].now.cache, std::nullopt);
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
}

TEST(Caches, CountAsOneWhereNodesShareThem) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", "5");
  EXPECT_EQ(scene.plan().controllers[0].now.cache, 0);
  scene.group(&Cpu::l3, 8);
  EXPECT_EQ(scene.plan().controllers[0].now.cache, 1);
}

TEST(Caches, HaveCompletionsSentHomeAcrossThem) {
  Scene scene{with_drive({.queues = {{"0-3"}, {"4-7"}}, .vectors = FakeVectors::Managed, .rq_affinity = 0})};
  scene.group(&Cpu::l3, 2);
  scene.load("nvme0", "6");
  EXPECT_THAT(targets(scene.plan(), SettingKind::RqAffinity), ElementsAre("1"));
}

TEST(Clusters, DrawAVectorInsideAnL3) {
  Scene scene = eight_caches(FakeVectors::Writable);
  scene.load("nvme0", "8-10");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  for (const auto domain : {&Cpu::cluster, &Cpu::l2}) {
    Scene clustered = scene;
    clustered.group(domain, 4);
    EXPECT_THAT(targets(clustered.plan(), SettingKind::IrqAffinity), ElementsAre(Within("8-10")));
    clustered.load("nvme0", "8-13");
    EXPECT_THAT(clustered.plan().changes, IsEmpty());
  }
}

TEST(Clusters, AreNamedForAManagedVectorUnlessEachIsOneCore) {
  Scene scene = eight_caches(FakeVectors::Managed);
  scene.load("nvme0", "8");
  scene.group(&Cpu::cluster, 4);
  EXPECT_THAT(advice_on(scene.plan(), "other-cache").text, HasSubstr("another cluster"));
  scene.group(&Cpu::core, 4);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Cores, DrawAVectorOnlyUnderAHeavyLoad) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", "3", 100'000);
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("3", Reason::FollowSubmitters)));
}

TEST(Caches, AnUnboundWorkerFollowsItsLoadFromL3ToL3AndOutToTheNode) {
  Scene scene = unbound_in_four_caches("6", "4");
  const Plan plan = scene.apply();
  EXPECT_EQ(plan.controllers[0].now.overall, 1);
  EXPECT_EQ(plan.controllers[0].now.cache, 0);
  EXPECT_EQ(plan.controllers[0].planned.cache, 1);
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueCpus), ElementsAre("6-7"));
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueScope), ElementsAre("cache"));
  EXPECT_THAT(targets(plan, SettingKind::RfsFlows), Not(IsEmpty()));

  scene.load("nvme0", "5");
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("4-5", Reason::FollowSubmitters)));
  scene.load("nvme0", "4-6");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.load("nvme0", "4-7");
  EXPECT_THAT(scene.apply().changes,
              UnorderedElementsAre(Sets("4-7", Reason::FollowSubmitters), Sets("numa", Reason::FollowSubmitters)));
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Caches, AnUnboundWorkerThatIsInItsL3IsNotTouched) {
  EXPECT_EQ(unbound_in_four_caches("6", "7").plan().verdict, Verdict::Optimal);
}

TEST(Caches, AnUnboundWorkerLeavesAFullL3AndStaysOut) {
  Scene scene = unbound_in_four_caches("6-7", "4", 40'000);
  ASSERT_THAT(targets(scene.apply(), SettingKind::WorkqueueCpus), ElementsAre("6-7"));
  scene.activity = unbound_in_four_caches("6-7", "6-7", 40'000).activity;
  scene.busy("6-7", 1);
  EXPECT_THAT(scene.apply().changes, Contains(Sets("4-7", Reason::Overloaded)));
  scene.activity = unbound_in_four_caches("6-7", "4", 40'000).activity;
  scene.busy("6-7", 0.5);
  EXPECT_THAT(targets(scene.plan(), SettingKind::WorkqueueCpus), IsEmpty());
}

TEST(Caches, ABoundWorkerInAnotherL3NeedsAnOperator) {
  Scene scene{with_tcp(FakeWorkqueue::Bound)};
  scene.group(&Cpu::l3, 2);
  scene.load("nvme0", "3");
  scene.see_handlers();
  EXPECT_THAT(advice_ids(scene.plan()), Contains("other-cache"));
  EXPECT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
}

}  // namespace
}  // namespace nvmebalance
