#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

// Two drives whose vectors both fire on CPUs 0, 4, 8 and 12. All 16 CPUs submit.
Scene two_drives_on_the_same_cpus(FakeVectors vectors, double rate = 500'000) {
  FakeHost host{{.nodes = {{"0-7"}, {"8-15"}}}};
  FakeDrive drive{.node = -1, .queues = {}, .vectors = vectors};
  for (const char* queue : {"0-3", "4-7", "8-11", "12-15"}) {
    drive.queues.push_back({.cpus = queue, .effective = CpuSet{cpus(queue).front()}.list()});
  }
  host.add_drive(drive);
  host.add_drive(drive);
  Scene scene{host};
  for (const char* name : {"nvme0", "nvme1"}) scene.load(name, "0-15", rate / 2);
  scene.see_handlers();
  return scene;
}

void saturate_their_cpus(Scene& scene) {
  scene.busy("0-15", 0.3);
  scene.busy("0,4,8,12", 1);
}

CpuSet planned_handlers(const Plan& plan) {
  CpuSet all;
  for (const ControllerPlan& controller : plan.controllers) {
    for (const QueuePlan& queue : controller.queues) {
      if (queue.id != QueueId{0}) all |= queue.planned;
    }
  }
  return all;
}

// Drives with one writable vector each, all on CPU 0.
Scene drives_on_cpu_0(int count, const FakeMachine& machine = {}) {
  FakeHost host{machine};
  while (count-- > 0) host.add_drive({.node = -1, .queues = {{"0-7", "0"}}, .vectors = FakeVectors::Single});
  return Scene{host};
}

TEST(PileUp, OfManagedVectorsNamesTheCpusTheDrivesAndTheRoom) {
  Scene scene = two_drives_on_the_same_cpus(FakeVectors::Managed);
  saturate_their_cpus(scene);
  scene.activity.cpu_interrupts[CpuId{0}] = 0.7;
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  EXPECT_EQ(plan.controllers[1].verdict, Verdict::NeedsOperator);
  ASSERT_EQ(overloaded_cpus(plan), cpus("0,4,8,12"));
  EXPECT_THAT(plan.overloaded[0].controllers, ElementsAre("nvme0", "nvme1"));
  EXPECT_NEAR(plan.overloaded[0].busy, 1, 0.001);
  EXPECT_NEAR(plan.overloaded[0].finishing, 0.7, 0.001);
  EXPECT_EQ(plan.has_room, cpus("1-3,5-7,9-11,13-15"));
  const Advice advice = advice_on(plan, "cpu-overloaded");
  EXPECT_THAT(advice.text,
              testing::ContainsRegex("CPUs 0,4,8,12 .* nvme0 and nvme1 .* room on CPUs 1-3,5-7,9-11,13-15"));
  EXPECT_EQ(advice.command, std::nullopt);
}

TEST(PileUp, OfWritableVectorsGivesEachItsOwnCpuWithOneWriteForEachPair) {
  for (const FakeVectors vectors : {FakeVectors::Xen, FakeVectors::Writable}) {
    Scene scene = two_drives_on_the_same_cpus(vectors);
    saturate_their_cpus(scene);
    const Plan plan = scene.apply();
    EXPECT_EQ(planned_handlers(plan).size(), 8);
    EXPECT_THAT(plan.changes, testing::SizeIs(4));
    EXPECT_THAT(plan.changes, Each(testing::Field(&Change::reason, Reason::Overloaded)));
    EXPECT_THAT(plan.advice, IsEmpty());
    EXPECT_THAT(scene.plan().changes, IsEmpty());
  }
}

TEST(PileUp, IsJudgedByRatesAloneWhereTheCpusWereNotMeasured) {
  EXPECT_EQ(two_drives_on_the_same_cpus(FakeVectors::Managed, 100'000).plan().verdict, Verdict::Optimal);
  Scene scene = two_drives_on_the_same_cpus(FakeVectors::Managed, 3'000'000);
  EXPECT_EQ(overloaded_cpus(scene.plan()), cpus("0,4,8,12"));
  scene.busy("0-15", 0.6);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(PileUp, IsEvenedOutOnAHostThatIsBusyAllOver) {
  Scene scene = two_drives_on_the_same_cpus(FakeVectors::Xen);
  scene.busy("0-15", 1);
  EXPECT_EQ(planned_handlers(scene.plan()).size(), 8);
}

TEST(PileUp, CountsVectorsAndWorkersTogether) {
  FakeHost host = with_tcp(FakeWorkqueue::Bound, {}, {.node = 0}, {.nodes = {{"0-7"}}});
  host.add_drive({.node = 0, .queues = {{"0-7", "0"}}, .vectors = FakeVectors::Single});
  Scene scene{host};
  scene.load("nvme0", "0-7", 90'000);
  scene.load("nvme1", "0-7", 140'000);
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.overloaded.at(0).controllers, ElementsAre("nvme0", "nvme1"));
  EXPECT_THAT(targets(plan, SettingKind::IrqAffinity), ElementsAre(Within("1-7")));
  EXPECT_THAT(plan.advice, IsEmpty());
}

TEST(PileUp, SpillsToAnotherNodeOnlyWhenTheNearOneIsFull) {
  for (const auto& [rate, used] : {std::pair{100'000, 4}, {300'000, 6}}) {
    Scene scene = drives_on_cpu_0(6);
    for (const Controller& drive : scene.snapshot.controllers) scene.load(drive.name, "0-3", rate);
    const CpuSet handlers = planned_handlers(scene.apply());
    EXPECT_TRUE(handlers.covers(cpus("0-3")));
    EXPECT_EQ(handlers.size(), used);
    EXPECT_THAT(scene.plan().changes, IsEmpty());
  }
}

TEST(Overload, ByOneVectorIsNamedButNotMovedAbout) {
  Scene scene = drives_on_cpu_0(1);
  scene.load("nvme0", "0-3", 500'000);
  scene.busy("1-3", 0.4);
  scene.busy("0", 1);
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_EQ(overloaded_cpus(plan), cpus("0"));
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
}

TEST(Overload, KeepsAVectorOffItsSubmittersFullCpu) {
  Scene scene = drives_on_cpu_0(1);
  scene.load("nvme0", "5", 100'000);
  scene.busy("5", 1);
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre(Within("4,6-7")));
  scene.busy("4-7", 1);
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.busy("0-7", 1);
  EXPECT_THAT(targets(scene.plan(), SettingKind::IrqAffinity), ElementsAre("5"));
}

TEST(Poller, LosesThreeLightVectorsToThreeOtherCpusForGood) {
  for (const char* submitters : {"1", "1-3", "5", "0-3"}) {
    SCOPED_TRACE(submitters);
    Scene scene = drives_on_cpu_0(3);
    for (const Controller& drive : scene.snapshot.controllers) scene.load(drive.name, submitters, 300);
    scene.see_handlers();
    scene.busy("1-7", 0.1);
    scene.busy("0", 1);
    const CpuSet handlers = planned_handlers(scene.apply());
    EXPECT_EQ(handlers.size(), 3);
    EXPECT_FALSE(handlers.contains(CpuId{0}));
    scene.see_handlers();
    EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
    for (const Controller& drive : scene.snapshot.controllers) scene.load(drive.name, "");
    EXPECT_THAT(scene.plan().changes, IsEmpty());
  }
}

TEST(Poller, LosesALightVectorToItsOwnSubmitterHoweverBusyThatIs) {
  for (const char* submitters : {"1", "1-3"}) {
    SCOPED_TRACE(submitters);
    Scene scene = drives_on_cpu_0(3);
    for (const Controller& drive : scene.snapshot.controllers) scene.load(drive.name, submitters, 300);
    scene.see_handlers();
    scene.busy("0", 1);
    scene.busy(submitters, 1);
    EXPECT_EQ(planned_handlers(scene.apply()), cpus("1-3"));
    scene.see_handlers();
    EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  }
}

TEST(Poller, IsToldFromAVectorThatSaturatesAnyCpuByOneMove) {
  for (const bool helps : {false, true}) {
    Scene scene = drives_on_cpu_0(1);
    scene.load("nvme0", "3", 2000);
    scene.busy("3", 0.85);
    scene.busy("0", 1);
    ASSERT_THAT(targets(scene.apply(), SettingKind::IrqAffinity), ElementsAre("1"));
    scene.see_handlers();
    scene.busy("0", 0);
    scene.busy("1", helps ? 0.1 : 1);
    learn_from_sample(scene.history, scene.snapshot, scene.activity, scene.plan(), scene.now);
    scene.busy("1", 1);
    EXPECT_EQ(scene.plan().verdict, helps ? Verdict::Fixable : Verdict::NeedsOperator);
  }
}

Scene workers_on_cpus_0_and_1(const std::string& isolated, const std::vector<std::string>& io_cpu = {}) {
  const FakeMachine machine{.nodes = {{"0-19"}}, .isolated = isolated, .kernel = "6.1.0"};
  Scene scene{
      with_tcp(FakeWorkqueue::AlwaysBound, {.queues = {"0-9", "10-19"}, .io_cpu = io_cpu}, {.node = 0}, machine)};
  scene.load("nvme0", "4-15", 50'000);
  scene.busy("4-15", 0.2);
  return scene;
}

TEST(Poller, OverBoundWorkersNeedsAnOperator) {
  Scene scene = workers_on_cpus_0_and_1("");
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  scene.busy("0-1", 0.995);
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  EXPECT_EQ(overloaded_cpus(plan), cpus("0-1"));
  EXPECT_EQ(plan.has_room, cpus("2-19"));
  EXPECT_THAT(advice_on(plan, "cpu-overloaded").text, HasSubstr("another program keeps CPUs 0-1 busy"));
}

TEST(Poller, LosesWorkersThatMayMove) {
  Scene scene = workers_on_cpus_0_and_1("", {"0", "1"});
  scene.busy("0-1", 0.995);
  scene.policy.irreversible = true;
  EXPECT_THAT(targets(scene.plan(), SettingKind::IoCpu), ElementsAre(Within("4-9"), Within("10-15")));
}

TEST(IsolatedCpus, WithBusyWorkersOnThemNeedAnOperator) {
  Scene scene = workers_on_cpus_0_and_1("0-1");
  EXPECT_EQ(scene.plan().verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("worker-on-barred-cpu"));
  scene.load("nvme0", "");
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(IsolatedCpus, MayFinishTheirOwnIo) {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {.queues = {"0", "1", "2", "3"}}, {.node = 0},
                       {.nodes = {{"0-3"}}, .isolated = "3"})};
  scene.load("nvme0", "3");
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(PileUp, NeedsNoOperatorWhileTheKernelHasYetToActOnTheMoves) {
  Scene scene = drives_on_cpu_0(3, {.nodes = {{"0-7"}}});
  for (const char* name : {"nvme0", "nvme1", "nvme2"}) scene.load(name, "4-7", 200'000);
  ASSERT_THAT(scene.apply().changes, Not(IsEmpty()));
  for_each_vector(scene.snapshot, [](Vector& vector) { vector.effective = cpus("0"); });
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_THAT(plan.advice, IsEmpty());
}

}  // namespace
}  // namespace nvmebalance
