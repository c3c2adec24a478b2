#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

FakeDrive far_managed_vector() {
  return {.node = -1, .queues = {{.cpus = "0-7", .effective = "2"}}, .vectors = FakeVectors::Managed};
}

TEST(ManagedVectors, BesideTheirSubmittersAreOptimalWhetherOrNotTheKernelSaysTheyAreManaged) {
  for (const auto vectors : {FakeVectors::Managed, FakeVectors::Writable}) {
    FakeHost host;
    for (int count = 0; count < 4; ++count) host.add_drive({.vectors = vectors});
    Scene scene{host};
    for (const char* name : {"nvme0", "nvme1", "nvme2"}) scene.load(name, "7", 100'000);
    EXPECT_THAT(scene.plan().changes, IsEmpty());
    EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  }
}

TEST(ManagedVectors, ThatMayBeWritableAreTriedUntilRefused) {
  FakeDrive drive = far_managed_vector();
  drive.vectors = FakeVectors::Writable;
  Scene scene{with_drive(drive)};
  scene.load("nvme0", "5");
  const Plan first = scene.plan();
  ASSERT_THAT(first.changes, ElementsAre(Sets("5", Reason::FollowSubmitters)));
  EXPECT_EQ(first.controllers[0].queues[1].managed, std::nullopt);

  scene.history.journal.refused.emplace(first.changes[0].setting, 0);
  const Plan second = scene.plan();
  EXPECT_THAT(second.changes, IsEmpty());
  EXPECT_EQ(second.controllers[0].queues[1].managed, true);
  EXPECT_EQ(second.controllers[0].queues[1].reason, Reason::KernelManaged);
  EXPECT_EQ(second.verdict, Verdict::NeedsOperator);
  EXPECT_THAT(advice_on(second, "managed-vector-remote").text, HasSubstr("CPUs 0-3"));
}

TEST(ManagedVectors, OnTheFarNodeHaveTheirCompletionsSentHome) {
  FakeDrive drive = far_managed_vector();
  drive.rq_affinity = 0;
  drive.multipath = 0;
  Scene scene{with_drive(drive)};
  scene.load("nvme0", "1");
  EXPECT_THAT(scene.plan().changes, IsEmpty());

  scene.load("nvme0", "5");
  const Plan plan = scene.apply();
  ASSERT_THAT(plan.changes, ElementsAre(Sets("1", Reason::CompleteAtHome)));
  EXPECT_THAT(plan.changes[0].path.value(), HasSubstr("nvme0c0n1/queue/rq_affinity"));
  EXPECT_EQ(plan.controllers[0].now.parts.at(Part::Completion), 0);
  EXPECT_EQ(plan.controllers[0].planned.parts.at(Part::Completion), 1);
  EXPECT_EQ(plan.controllers[0].planned.parts.at(Part::Interrupt), 0);

  scene.load("nvme0", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(ManagedVectors, NeedRqAffinityTwoWhereNodesShareACache) {
  Scene scene{with_drive(far_managed_vector())};
  for (auto& [id, cpu] : scene.snapshot.processors.cpus) cpu.l3 = CpuId{0};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.plan(), SettingKind::RqAffinity), ElementsAre("2"));
  scene.snapshot.forced_irq_threads = true;
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(ManagedVectors, HaveTheirThreadFollowTheLoad) {
  FakeDrive drive = far_managed_vector();
  drive.threaded = true;
  Scene scene{with_drive(drive)};
  scene.load("nvme0", "5");
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::ThreadAffinity), ElementsAre("5"));
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  scene.load("nvme0", "1");
  EXPECT_THAT(targets(scene.plan(), SettingKind::ThreadAffinity), ElementsAre("1"));
}

TEST(ManagedVectors, AreAdvisedAThreadOnlyWhereOneCouldMove) {
  Scene scene{with_drive(far_managed_vector())};
  scene.load("nvme0", "5");
  EXPECT_THAT(advice_on(scene.plan(), "managed-vector-remote").text, HasSubstr("thread"));
  scene.snapshot.fixed_irq_threads = true;
  EXPECT_THAT(advice_on(scene.plan(), "managed-vector-remote").text, testing::Not(HasSubstr("thread")));
}

TEST(ManagedVectors, OnAnExcludedCpuAreReportedAndNotPlanned) {
  const Plan plan =
      Scene{with_drive({.queues = {{.cpus = "0-3", .effective = "2"}, {"4-7"}}, .vectors = FakeVectors::Managed}),
            "exclude_cpus: 2"}
          .plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_THAT(advice_on(plan, "managed-vector-on-barred-cpu").text, HasSubstr("isolcpus=managed_irq,2"));
}

TEST(QueueSets, ShareACpusRequestsByTheirInterrupts) {
  Scene scene{
      with_drive({.node = -1,
                  .queues = {{.cpus = "0-7", .effective = "2"}, {"0-3"}, {"4-7"}, {.cpus = "0-7", .polled = true}},
                  .vectors = FakeVectors::Managed})};
  scene.activity.controllers["nvme0"] = {
      .source = ActivitySource::Perf,
      .submitted = {{CpuId{5}, 1000}},
      .queues = {{QueueId{1}, {.handled = {{CpuId{2}, 250}}}}, {QueueId{3}, {.handled = {{CpuId{4}, 750}}}}}};
  const ControllerPlan plan = scene.plan().controllers[0];
  EXPECT_NEAR(plan.now.overall.value(), 0.75, 0.01);
  EXPECT_EQ(plan.queues[4].reason, Reason::Polled);
}

TEST(QueueSets, ThatArePolledAreAlwaysLocal) {
  Scene scene{with_drive({.queues = {{.cpus = "0-7", .effective = "2"}, {.cpus = "0-7", .polled = true}},
                          .vectors = FakeVectors::Managed})};
  const CpuRates rates = evenly(cpus("1,5"), 1000);
  scene.activity.controllers["nvme0"] = {
      .source = ActivitySource::Bpf, .submitted = rates, .queues = {{QueueId{2}, {.submitted = rates}}}};
  EXPECT_EQ(scene.plan().controllers[0].now.overall, 1);
}

TEST(Vmd, VectorsAreLeftAloneAndNamed) {
  Scene scene{with_drive(shared_vector())};
  scene.snapshot.controllers[0].behind_vmd = true;
  scene.load("nvme0", "5");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("vmd"));
}

TEST(ManagedVector, ThatMayFireAnywhereIsNotCalledRemote) {
  Scene scene{
      with_drive({.queues = {{.cpus = "0-7", .effective = ""}}, .vectors = FakeVectors::Managed, .rq_affinity = 0})};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.apply(), SettingKind::RqAffinity), ElementsAre("1"));
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.controllers[0].now.overall, std::nullopt);
  EXPECT_EQ(plan.verdict, Verdict::Unknown);
  EXPECT_THAT(plan.advice, IsEmpty());
}

TEST(ManagedVectors, ThatAreOnlySuspectedGoStraightToTheDrivesNodeIfTheyMustMove) {
  Scene scene{with_drive({.node = -1, .queues = {{.cpus = "0,4", .effective = "4"}, {"1-3,5-7"}}}), "exclude_cpus: 3"};
  scene.load("nvme0", "4");
  EXPECT_THAT(targets(scene.apply(), SettingKind::IrqAffinity), ElementsAre(Within("5-7")));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

}  // namespace
}  // namespace nvmebalance
