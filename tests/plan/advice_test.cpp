#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

Scene remote_bound_worker(FakeWorkqueue workqueue, const FakeTcpController& controller = {}) {
  Scene scene{with_tcp(workqueue, controller)};
  scene.load("nvme0", "5");
  return scene;
}

TEST(Advice, ForARemoteWorkerIsAConnectLineWithEveryWordQuoted) {
  const Plan plan =
      remote_bound_worker(FakeWorkqueue::AlwaysBound, {.host_iface = "eth0", .nqn = "nqn.x:a b;reboot"}).plan();
  const std::string command = advice_on(plan, "too-few-queues").command.value();
  EXPECT_THAT(command, HasSubstr("nvme disconnect --device=nvme0 && nvme connect --transport=tcp --traddr=192.0.2.10 "
                                 "--trsvcid=4420 --nqn='nqn.x:a b;reboot' --host-iface=eth0"));
  EXPECT_THAT(command, testing::EndsWith("--nr-io-queues=8"));
  EXPECT_THAT(advice_ids(plan), Not(Contains("unbound-workqueue")));
}

TEST(Advice, OffersTheUnboundWorkqueueWhereTheModuleHasIt) {
  const Advice advice = advice_on(remote_bound_worker(FakeWorkqueue::Bound).plan(), "unbound-workqueue");
  EXPECT_THAT(advice.command.value(), HasSubstr("options nvme_tcp wq_unbound=Y"));
  EXPECT_THAT(advice.text, HasSubstr("module reload"));
}

TEST(Advice, NeverDisconnectsWhatItCouldNotConnectAgain) {
  Scene scene = remote_bound_worker(FakeWorkqueue::AlwaysBound);
  scene.snapshot.controllers[0].connection->has_secrets = true;
  EXPECT_THAT(advice_on(scene.plan(), "too-few-queues").text, HasSubstr("--nr-io-queues=8"));
  EXPECT_EQ(advice_on(scene.plan(), "too-few-queues").command, std::nullopt);
}

TEST(Advice, NamesTheCpusToRunOnWhenTheTargetCapsTheQueues) {
  Scene scene = remote_bound_worker(FakeWorkqueue::AlwaysBound);
  scene.snapshot.controllers[0].connection->queues_granted = 1;
  EXPECT_THAT(advice_ids(scene.plan()), ElementsAre("target-caps-queues"));
  EXPECT_THAT(advice_on(scene.plan(), "target-caps-queues").text, HasSubstr("on CPUs 0-3"));
}

TEST(Advice, NamesWorkersThatPileOnASaturatedCpu) {
  FakeHost host = with_tcp(FakeWorkqueue::AlwaysBound, {}, {}, {.kernel = "6.1.0"});
  host.add_tcp_controller();
  Scene scene{host};
  scene.load("nvme0", "1");
  scene.load("nvme1", "2");
  scene.activity.cpu_busy[CpuId{0}] = 0.5;
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("workers-piled")));
  scene.activity.cpu_busy[CpuId{0}] = 0.98;
  EXPECT_THAT(advice_on(scene.plan(), "workers-piled").text, HasSubstr("2 controllers share CPU 0"));
}

TEST(Advice, NamesAnIopolicyThatSendsAllNodesDownOnePath) {
  FakeHost host = with_tcp(FakeWorkqueue::Unbound, {.multipath = 0});
  host.add_tcp_controller({.traddr = "192.0.2.11", .multipath = 0});
  Scene scene{host};
  scene.load("nvme0", "5");
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("iopolicy-numa")));
  scene.load("nvme0", "1,5");
  EXPECT_EQ(advice_on(scene.plan(), "iopolicy-numa").command,
            "echo round-robin > /sys/class/nvme-subsystem/nvme-subsys0/iopolicy");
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
