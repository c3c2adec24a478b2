#include "examples/hosts.hpp"
#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

TEST(UnboundWorkers, FollowTheLoad) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.load("nvme0", "5");
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueCpus), ElementsAre("4-7"));
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueScope), ElementsAre("numa"));
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueStrict), ElementsAre("1"));
  EXPECT_EQ(plan.controllers[0].now.overall, 0);
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);

  scene.load("nvme0", "1");
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("0-3", Reason::FollowSubmitters)));
  scene.load("nvme0", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(UnboundWorkers, ServeOppositeNodesUnderOneMask) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound);
  host.add_tcp_controller();
  Scene scene{host};
  scene.load("nvme0", "5");
  scene.apply();
  scene.load("nvme1", "1", 500);
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::WorkqueueCpus), ElementsAre("0-7"));
  for (const ControllerPlan& controller : plan.controllers) EXPECT_EQ(controller.planned.overall, 1);

  scene.load("nvme1", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(UnboundWorkers, ThatAreSeenBesideTheLoadAreNotTouched) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.load("nvme0", "5");
  QueueActivity& queue = scene.activity.controllers["nvme0"].queues[QueueId{1}];
  queue.handled = queue.received = {{CpuId{6}, 10'000}};
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_EQ(scene.plan().controllers[0].queues.back().runs_on, cpus("6"));
}

TEST(UnboundWorkers, GetNoIsolatedCpu) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound, {}, {.affinity = {"0", "1"}}, {.isolated = "6-7"})};
  scene.load("nvme0", "7");
  EXPECT_THAT(targets(scene.plan(), SettingKind::WorkqueueCpus), ElementsAre("4-5"));
}

TEST(UnboundWorkers, AreNotDrawnAwayByAMinority) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.load("nvme0", "5");
  scene.apply();
  scene.load("nvme0", "1,5-7");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(UnboundWorkers, JoinTwoThirdsOfAnUnpinnedLoadAndIgnoreNoiseInTheRest) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  const auto load_with_share_on_node_0 = [&](double share) {
    CpuRates rates = evenly(cpus("0-3"), 3000 * share);
    add(rates, evenly(cpus("4-7"), 3000 * (1 - share)));
    scene.load("nvme0", rates);
  };
  load_with_share_on_node_0(1.0 / 3);
  EXPECT_THAT(targets(scene.apply(), SettingKind::WorkqueueCpus), ElementsAre("4-7"));
  load_with_share_on_node_0(0.38);
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(UnboundWorkers, ThatTheHostsMaskKeepsAwayCauseNoWrite) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound)};
  scene.snapshot.tcp_workers.host_limit = cpus("0-3");
  scene.load("nvme0", "5");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("out-of-reach"));
}

TEST(BoundWorkers, OnAnExcludedCpuAreNamed) {
  Scene scene{with_tcp(FakeWorkqueue::Bound), "exclude_cpus: 0"};
  scene.load("nvme0", "1");
  EXPECT_THAT(advice_on(scene.plan(), "worker-on-barred-cpu").text, HasSubstr("CPUs 0,"));
}

TEST(BoundWorkers, WithAQueueForEachCpuNeedOnlyTheReceivePath) {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {.queues = {"0", "1", "2", "3", "4", "5", "6", "7"}})};
  scene.load("nvme0", "5");
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.controllers[0].now.parts.at(Part::Worker), 1);
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  for (const Change& change : plan.changes) EXPECT_GE(change.setting.kind, SettingKind::NicIrqAffinity);
  EXPECT_THAT(plan.advice, IsEmpty());
}

TEST(BoundWorkers, MoveThroughIoCpuOnlyWithLeaveAndAreNeverHandedBack) {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {.io_cpu = {"0"}})};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.plan(), SettingKind::IoCpu), IsEmpty());
  EXPECT_THAT(advice_ids(scene.plan()), Contains("allow-io-cpu"));

  scene.policy.irreversible = true;
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, SettingKind::IoCpu), ElementsAre("5"));
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  scene.policy.strategy = Strategy::Ignore;
  EXPECT_THAT(targets(scene.plan(), SettingKind::IoCpu), IsEmpty());
}

TEST(BoundWorkers, TakeCpuAffinityListAtTheNextConnect) {
  FakeHost host = with_tcp(FakeWorkqueue::AlwaysBound);
  host.load_tcp_module({.workqueue = FakeWorkqueue::AlwaysBound, .cpu_affinity_list = ""});
  Scene scene{host};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.apply(), SettingKind::CpuAffinityList), ElementsAre("4-7"));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_EQ(advice_on(scene.plan(), "reconnect").command, "nvmebalance remedy reconnect");
}

TEST(ArmServer, GetsWorkerAndReceivePathOnTheNodeOfItsLoad) {
  const ExampleHost example = arm_server();
  Scene scene{example.host};
  scene.activity = example.activity;
  const ControllerPlan plan = scene.plan().controllers.at(0);
  EXPECT_EQ(plan.now.overall, 0);
  EXPECT_EQ(plan.planned.parts.at(Part::Worker), 1);
  EXPECT_EQ(plan.planned.parts.at(Part::Receive), 1);
  EXPECT_THAT(plan.queues.back().planned.list(), Within("48-71"));
  EXPECT_THAT(targets(scene.plan(), SettingKind::WorkerCpu), ElementsAre(Within("48-71")));
}

}  // namespace
}  // namespace nvmebalance
