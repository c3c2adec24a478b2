#include "examples/hosts.hpp"
#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

TEST(Interrupts, FollowTheLoadFromNodeToNode) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", "5");
  const Plan plan = scene.apply();
  EXPECT_THAT(plan.changes, ElementsAre(Sets("5", Reason::FollowSubmitters)));
  EXPECT_EQ(plan.verdict, Verdict::Fixable);
  EXPECT_EQ(plan.controllers[0].effective_node, NodeId{1});
  EXPECT_EQ(plan.controllers[0].now.overall, 0);
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);

  scene.load("nvme0", "1");
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("1", Reason::FollowSubmitters)));
}

TEST(Interrupts, DoNotChaseASubmitterInsideOneCache) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", "3");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Interrupts, StayUnderALoadThatIsNearlyEven) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", {{CpuId{2}, 400}, {CpuId{5}, 600}});
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("too-few-queues"));
}

TEST(Interrupts, JoinTwoThirdsOfAnUnpinnedLoad) {
  for (const char* distances : {"21", "12"}) {
    const FakeMachine machine{
        .nodes = {{"0-15", true, std::string{"10 "} + distances}, {"16-31", true, distances + std::string{" 10"}}}};
    for (const unsigned cache : {4, 16}) {
      Scene scene{with_drive(
          {.node = -1, .queues = {{.cpus = "0-31", .effective = "2"}}, .vectors = FakeVectors::Single}, machine)};
      scene.group(&Cpu::l3, cache);
      CpuRates rates = evenly(cpus("0-15"), 1000);
      add(rates, evenly(cpus("16-31"), 2000));
      scene.load("nvme0", rates);
      EXPECT_THAT(targets(scene.apply(), SettingKind::IrqAffinity), ElementsAre(Within("16-31")))
          << distances << ' ' << cache;
      EXPECT_THAT(scene.plan().changes, IsEmpty());
    }
  }
}

TEST(Interrupts, WaitBesideALoadThatPauses) {
  FakeDrive drive = shared_vector();
  drive.node = 0;
  Scene scene{with_drive(drive)};
  scene.load("nvme0", "5");
  ASSERT_THAT(scene.apply().changes, ElementsAre(Sets("5", Reason::FollowSubmitters)));
  scene.load("nvme0", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Interrupts, GoToTheDevicesNodeWhenIdle) {
  FakeDrive drive = shared_vector();
  drive.node = 1;
  EXPECT_THAT(Scene{with_drive(drive)}.plan().changes, ElementsAre(Sets("4", Reason::DeviceNode)));
}

TEST(Interrupts, AreUnknownWithoutSubmittersOnlyIfAQueueSpansNodes) {
  EXPECT_EQ(Scene{with_drive(shared_vector())}.plan().verdict, Verdict::Unknown);
  const Plan plan = Scene{FakeHost::standard()}.plan();
  EXPECT_EQ(plan.verdict, Verdict::Optimal);
  EXPECT_EQ(plan.controllers[0].now.overall, 1);
}

TEST(Interrupts, AreUnknownWhereNothingTellsOfCpusOrNodes) {
  Scene scene{FakeHost::standard()};
  scene.snapshot.processors.nodes.clear();
  for (auto& [id, cpu] : scene.snapshot.processors.cpus) cpu.node.reset();
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
  scene.snapshot.processors = {};
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
}

TEST(Interrupts, PiledOnOneCpuGoToTheirQueues) {
  FakeDrive drive{.queues = {}};
  for (const CpuId cpu : cpus("0-7")) drive.queues.push_back({CpuSet{cpu}.list(), "0-7", "0"});
  const Plan plan = Scene{with_drive(drive)}.plan();
  EXPECT_THAT(targets(plan, SettingKind::IrqAffinity), ElementsAre("0", "1", "2", "3", "4", "5", "6", "7"));
  EXPECT_EQ(plan.changes[0].reason, Reason::OutsideQueue);
  EXPECT_EQ(plan.controllers[0].now.overall, 0.5);
}

TEST(Interrupts, OfIdleQueuesTakeNoCpuFromBusyOnes) {
  FakeHost host;
  for (int drive = 0; drive < 16; ++drive) host.add_drive({.queues = {{"0-3", "0-7"}, {"4-7", "0-7"}}});
  Scene scene{host};
  for (const char* name : {"nvme3", "nvme7", "nvme8", "nvme15"}) scene.load(name, "0-7");
  const Plan plan = scene.plan();
  CpuSet busy;
  for (const std::size_t index : {3, 7, 8, 15}) {
    busy |= plan.controllers[index].queues[1].planned | plan.controllers[index].queues[2].planned;
  }
  EXPECT_EQ(busy, cpus("0-7"));
}

TEST(Interrupts, SpillFromACongestedCpuButStayOnTheNode) {
  FakeHost host;
  FakeDrive drive = shared_vector();
  drive.queues[0].affinity = "5";
  drive.queues[0].effective = "5";
  for (int count = 0; count < 4; ++count) host.add_drive(drive);
  Scene scene{host};
  for (const char* name : {"nvme0", "nvme1", "nvme2", "nvme3"}) scene.load(name, "4-7", 400'000);
  const Plan plan = scene.plan();
  EXPECT_THAT(targets(plan, SettingKind::IrqAffinity), UnorderedElementsAre("4", "6", "7"));
  EXPECT_EQ(plan.changes.at(0).reason, Reason::Overloaded);
}

TEST(Interrupts, GoToASubmitterFarFromTheDeviceAndSaySo) {
  Scene scene{with_drive({.queues = {{"0-3", "6"}, {"4-7"}}})};
  scene.load("nvme0", "1");
  EXPECT_THAT(targets(scene.apply(), SettingKind::IrqAffinity), ElementsAre("1"));
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("remote-submitter"));
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(Interrupts, OfAnIsolatedSubmitterGoNearItEvenOutsideTheQueue) {
  Scene scene{with_drive({.queues = {{"0,1,3-5,7", "0"}, {"2,6", "6"}}}, {.isolated = "6"})};
  scene.load("nvme0", "6");
  EXPECT_THAT(scene.apply().controllers[0].queues[2].planned.list(), Within("4,5,7"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Interrupts, AvoidACpuWithNoFreeVectorForAWhile) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", "5");
  scene.history.pacing.note_no_free_vector({}, {CpuId{5}}, scene.now);
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre(Within("4,6,7")));
  scene.now += std::chrono::hours{1};
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre("5"));
}

TEST(Interrupts, ShowAMoveThatHasNotLandedAsPending) {
  Scene scene{with_drive({.queues = {{"0-3"}, {"4-7", "5", "0"}}})};
  scene.load("nvme0", "5");
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_TRUE(plan.controllers[0].queues[2].move_pending);
  EXPECT_EQ(plan.controllers[0].now.overall, 0);
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
}

TEST(Interrupts, OfTheAdminQueueMoveOnlyOffACpuThatIsNotAllowed) {
  const FakeHost host = with_drive({.queues = {{"0-3", "1"}, {"4-7", "5"}}, .admin_affinity = "2"});
  EXPECT_THAT(Scene{host}.plan().changes, IsEmpty());
  EXPECT_THAT(Scene(host, "exclude_cpus: 2").plan().changes, ElementsAre(Sets("0-1,3", Reason::CpuNotAllowed)));
}

TEST(Interrupts, LeaveCpusThatARuntimeReserves) {
  FakeHost host = with_drive({.queues = {{"0-3", "1"}, {"4-7", "5"}}});
  host.write("/proc/irq/default_smp_affinity", "cf");
  EXPECT_THAT(targets(Scene{host}.plan(), SettingKind::IrqAffinity), ElementsAre(Within("6-7")));
}

TEST(Interrupts, OfAControllerThatIsNotLiveAreLeftAlone) {
  Scene scene{with_drive({.queues = {{"0-3", "6"}, {"4-7", "1"}}})};
  ASSERT_THAT(scene.plan().changes, Not(IsEmpty()));
  scene.snapshot.controllers[0].state = "resetting";
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
}

TEST(Interrupts, CountsAloneDoNotRevealWhoSubmitsToASharedQueue) {
  Scene scene{with_drive(shared_vector())};
  scene.activity.controllers["nvme0"] = {.source = ActivitySource::Interrupts,
                                         .queues = {{QueueId{1}, {.handled = {{CpuId{2}, 5000}}}}}};
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_THAT(plan.controllers[0].submitters_by_node, IsEmpty());
  EXPECT_EQ(plan.verdict, Verdict::Unknown);
}

TEST(Interrupts, StayWhenBusyWithUnknownSubmitters) {
  FakeDrive drive = shared_vector();
  drive.node = 1;
  Scene scene{with_drive(drive)};
  scene.activity.controllers["nvme0"] = {.source = ActivitySource::Interrupts,
                                         .queues = {{QueueId{1}, {.handled = {{CpuId{2}, 5000}}}}}};
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(Interrupts, JoinAClearMajorityOnACloseNode) {
  Scene scene{with_drive(shared_vector(), {.nodes = {{"0-3", true, "10 12"}, {"4-7", true, "12 10"}}})};
  for (auto& [id, cpu] : scene.snapshot.processors.cpus) cpu.l3.reset();
  scene.load("nvme0", {{CpuId{2}, 220}, {CpuId{4}, 195}, {CpuId{5}, 195}, {CpuId{6}, 195}, {CpuId{7}, 195}});
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre(Within("4-7")));
}

TEST(Interrupts, ThatMayNotGoToTheLoadsNodeAreNotCalledOptimal) {
  Scene scene{with_drive(shared_vector()), "exclude_cpus: 4-7"};
  scene.load("nvme0", "5");
  scene.apply();
  EXPECT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_on(scene.plan(), "out-of-reach").text, HasSubstr("Only CPUs 0-3"));
}

TEST(CloudHost, HasEveryVectorInsideItsQueueAndNoPileUp) {
  for (const bool observed : {false, true}) {
    const ExampleHost example = cloud_host();
    Scene scene{example.host};
    if (observed) scene.activity = example.activity;
    const Plan plan = scene.apply();

    std::map<CpuId, double> held;
    std::map<CpuId, double> fair;
    int vectors = 0;
    for (std::size_t drive = 0; drive < plan.controllers.size(); ++drive) {
      for (const QueuePlan& queue : plan.controllers[drive].queues) {
        if (queue.id == QueueId{0}) continue;
        const CpuSet own =
            scene.snapshot.controllers[drive].queues[number(queue.id)].cpus & scene.snapshot.processors.online;
        EXPECT_TRUE(queue.planned.size() == 1 && own.covers(queue.planned)) << queue.planned.list();
        add(held, evenly(queue.planned));
        add(fair, evenly(own));
        ++vectors;
      }
    }
    EXPECT_EQ(vectors, 248);
    for (const auto& [cpu, count] : held) EXPECT_LE(count, fair[cpu] + 1) << number(cpu);
    EXPECT_THAT(scene.plan().changes, IsEmpty());
  }
}

TEST(UnknownNode, SpreadsIdleDrivesOverAllNodes) {
  FakeHost host;
  for (int drive = 0; drive < 4; ++drive)
    host.add_drive({.node = -1, .queues = {{"0-7"}}, .vectors = FakeVectors::Xen});
  EXPECT_THAT(targets(Scene{host}.plan(), SettingKind::IrqAffinity),
              UnorderedElementsAre(Within("0-3"), Within("0-3"), Within("4-7"), Within("4-7")));
}

TEST(UnknownNode, IsNotZeroWhenNoNodeSubmitsMost) {
  Scene scene{with_drive(shared_vector())};
  scene.load("nvme0", "0-7");
  EXPECT_EQ(scene.plan().controllers[0].effective_node, std::nullopt);
}

TEST(HostVerdict, IsUnknownWhileAControllerThatCannotBeJudgedIsBusy) {
  Scene scene{with_drive({.vectors = FakeVectors::Managed})};
  scene.snapshot.controllers.push_back({.name = "nvme1", .transport = "rdma", .key = "nvme1"});
  scene.load("nvme0", "");
  scene.load("nvme1", "");
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);

  scene.load("nvme1", "5");
  EXPECT_EQ(scene.plan().controllers[0].verdict, Verdict::Optimal);
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);

  // Without an observer, only its disks' statistics show the load.
  scene.activity.controllers["nvme1"] = {.throughput = {.reads = {.requests = 5000}}};
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
}

TEST(HostVerdict, IsUnknownIfControllersMayHaveGoneUnread) {
  Scene scene{FakeHost{}};
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  scene.snapshot.warnings.push_back({"/sys/class/nvme", "nothing but interrupts was found of nvme0"});
  EXPECT_EQ(scene.plan().verdict, Verdict::Unknown);
}

}  // namespace
}  // namespace nvmebalance
