#include "plan/scene.hpp"

// Hosts whose NVMe-TCP workers are all in place, so that only the NIC's receive path can be at fault.
namespace nvmebalance {
namespace {

// One node with a queue for each of its eight CPUs. Every reply arrives on CPU 0.
Scene receiving_on_cpu_0(std::string_view submitters, double rate, const std::string& isolated = "") {
  Scene scene{with_tcp(FakeWorkqueue::Bound, {.queues = {"0", "1", "2", "3", "4", "5", "6", "7"}},
                       {.node = 0, .affinity = {"0", "1"}}, {.nodes = {{"0-7"}}, .isolated = isolated})};
  scene.load("nvme0", submitters, rate);
  scene.see_handlers();
  for (auto& [id, queue] : scene.activity.controllers.at("nvme0").queues) {
    queue.received = evenly(cpus("0"), total(queue.submitted));
  }
  return scene;
}

TEST(ReceivePath, OfManyLightQueuesOverloadsTheCpuThatTheyShare) {
  Scene scene = receiving_on_cpu_0("1-7", 140'000);
  scene.busy("1-7", 0.4);
  scene.busy("0", 0.7);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);

  scene.busy("0", 1);
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  EXPECT_EQ(overloaded_cpus(plan), cpus("0"));
  ASSERT_EQ(plan.advice.size(), 1);
  EXPECT_THAT(plan.advice[0].text, HasSubstr("receive path runs on CPU 0"));
  EXPECT_THAT(plan.advice[0].text, Not(HasSubstr("--nr-io-queues")));
}

TEST(ReceivePath, ThatIsLightInAllIsNotWhatSaturatesItsCpu) {
  Scene scene = receiving_on_cpu_0("1-7", 14'000);
  scene.busy("0", 1);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(ReceivePath, OfAFewLightQueuesOnOneCpuIsNoFaultOnAHostThatIsBusyAllOver) {
  Scene scene = receiving_on_cpu_0("0-7", 160'000);
  for (auto& [id, queue] : scene.activity.controllers.at("nvme0").queues) {
    if (id > QueueId{5}) queue.received = queue.handled;
  }
  scene.busy("0-7", 0.95);
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
}

TEST(ReceivePath, InAnotherL3NeedsAnOperatorWhereThereIsNoRfs) {
  Scene scene = receiving_on_cpu_0("4-7", 10'000);
  scene.snapshot.rfs_table.reset();
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);

  scene.group(&Cpu::l3, 4);
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  ASSERT_EQ(plan.advice.size(), 1);
  EXPECT_EQ(plan.advice[0].id, "other-cache");
}

TEST(ReceivePath, OnAnIsolatedCpuNeedsAnOperatorUnlessOnlySuchCpusSubmit) {
  const Plan plan = receiving_on_cpu_0("4-7", 10'000, "0-1").plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  ASSERT_EQ(plan.advice.size(), 1);
  EXPECT_EQ(plan.advice[0].id, "receive-on-barred-cpu");

  EXPECT_EQ(receiving_on_cpu_0("1", 10'000, "0-1").plan().verdict, Verdict::Optimal);
}

}  // namespace
}  // namespace nvmebalance
