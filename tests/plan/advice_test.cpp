#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

Scene remote_bound_worker(FakeWorkqueue workqueue, const FakeTcpController& controller = {}) {
  Scene scene{with_tcp(workqueue, controller)};
  scene.load("nvme0", "5");
  return scene;
}

TEST(Advice, AsksForMoreQueuesAtTheNextConnectAndPrintsNoCommand) {
  const Plan plan = remote_bound_worker(FakeWorkqueue::AlwaysBound).plan();
  EXPECT_THAT(advice_ids(plan), ElementsAre("too-few-queues"));
  EXPECT_THAT(advice_on(plan, "too-few-queues").text, HasSubstr("--nr-io-queues=2"));
  EXPECT_EQ(advice_on(plan, "too-few-queues").command, std::nullopt);
}

TEST(Advice, OffersTheUnboundWorkqueueWhereTheModuleHasIt) {
  const Advice advice = advice_on(remote_bound_worker(FakeWorkqueue::Bound).plan(), "unbound-workqueue");
  EXPECT_EQ(advice.command, "nvmebalance remedy unbound-workqueue");
  EXPECT_THAT(advice.text, HasSubstr("wq_unbound"));
}

TEST(Advice, NeverDisconnectsAController) {
  for (const FakeWorkqueue workqueue : {FakeWorkqueue::AlwaysBound, FakeWorkqueue::Bound}) {
    const Plan plan = remote_bound_worker(workqueue).plan();
    ASSERT_THAT(plan.advice, Not(IsEmpty()));
    for (const Advice& advice : plan.advice) {
      EXPECT_THAT(advice.in_full() + advice.command.value_or(""), Not(HasSubstr("disconnect")));
    }
  }
}

TEST(Advice, NamesTheCpusToRunOnWhenTheTargetCapsTheQueues) {
  Scene scene = remote_bound_worker(FakeWorkqueue::AlwaysBound);
  scene.snapshot.controllers[0].connection->queues_granted = 1;
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("target-caps-queues"));
  EXPECT_THAT(advice_on(scene.plan(), "target-caps-queues").text, HasSubstr("on CPUs 0-3"));
}

TEST(Advice, SaysThatTheTargetMayGrantNoMoreUntilItIsProbed) {
  Scene scene = remote_bound_worker(FakeWorkqueue::AlwaysBound);
  const auto text = [&] { return advice_on(scene.plan(), "too-few-queues").text; };
  EXPECT_THAT(text(), testing::ContainsRegex("may grant no more.*nvmebalance probe nvme0.*reset"));
  scene.snapshot.controllers[0].connection->queues_granted = 4;
  EXPECT_THAT(text(), testing::EndsWith("grants up to 4."));
}

TEST(Advice, NamesWorkersThatPileOnASaturatedCpu) {
  FakeHost host = with_tcp(FakeWorkqueue::AlwaysBound, {}, {}, {.kernel = "6.1.0"});
  host.add_tcp_controller();
  Scene scene{host};
  scene.load("nvme0", "1");
  scene.load("nvme1", "2");
  for (const CpuId cpu : scene.snapshot.processors.online) scene.activity.cpu_busy[cpu] = 0.5;
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("workers-piled")));
  scene.activity.cpu_busy[CpuId{0}] = 0.98;
  EXPECT_THAT(advice_on(scene.plan(), "workers-piled").text, HasSubstr("2 controllers share CPU 0"));
  for (const CpuId cpu : scene.snapshot.processors.online) scene.activity.cpu_busy[cpu] = 0.98;
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("workers-piled"))) << "the host is busy all over";
}

TEST(Advice, NamesAnIopolicyThatSendsAllNodesDownOnePath) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound, {.multipath = 0});
  host.add_tcp_controller({.traddr = "192.0.2.11", .multipath = 0});
  Scene scene{host};
  scene.load("nvme0", "5");
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("iopolicy-numa")));
  scene.load("nvme0", "1,5");
  EXPECT_EQ(advice_on(scene.plan(), "iopolicy-numa").command,
            "echo queue-depth > /sys/class/nvme-subsystem/nvme-subsys0/iopolicy");
}

TEST(Advice, NamesAKernelThreadAsTheRemoteSubmitter) {
  Scene scene{with_drive({.vectors = FakeVectors::Managed})};
  scene.load("nvme0", "1");
  scene.activity.controllers["nvme0"].kernel_submitters["writeback"] = {{CpuId{1}, 9000}};
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("kernel-submitter"));
  EXPECT_EQ(scene.plan().advice.at(0).command, "echo f0 > /sys/devices/virtual/workqueue/writeback/cpumask");
}

TEST(Advice, NamesALinkBelowItsRating) {
  Scene scene{FakeHost::standard()};
  PciFunction& function = scene.snapshot.pci.functions.at("0000:81:00.0");
  function.link = function.best_link = PciLink{16, 4};
  EXPECT_THAT(scene.plan().advice, IsEmpty());
  function.link->lanes = 2;
  EXPECT_THAT(advice_on(scene.plan(), "slow-link").text, HasSubstr("runs at 16 GT/s x2"));
}

}  // namespace
}  // namespace nvmebalance
