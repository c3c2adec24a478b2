#include "discover/nvme/remedy_record.hpp"
#include "plan/scene.hpp"

// A bound workqueue whose wq_unbound parameter was set at run time. Replies arrive on CPU 1 of node 0.
namespace nvmebalance {
namespace {

FakeHost with_parameter_set(const std::string& record = "") {
  FakeHost host = with_tcp(FakeWorkqueue::Bound, {}, {.channels = 1, .affinity = {"1"}});
  host.write("/sys/module/nvme_tcp/parameters/wq_unbound", "Y");
  if (!record.empty()) host.write(remedy_record_path, "version 1\n" + record);
  return host;
}

void see_path(Scene& scene, const std::string& name, std::string_view receiver, std::string_view worker) {
  QueueActivity& queue = scene.activity.controllers.at(name).queues.at(QueueId{1});
  queue.received = evenly(cpus(receiver), 10'000);
  queue.handled = evenly(cpus(worker), 10'000);
}

std::optional<double> planned_worker(const Plan& plan, std::size_t controller = 0) {
  return plan.controllers.at(controller).planned.parts.at(Part::Worker);
}

TEST(WorkerWithoutACpu, IsBroughtToTheLoadByItsReplies) {
  for (const char* record : {"", "reset nvme0 0 done"}) {
    Scene scene{with_parameter_set(record)};
    scene.load("nvme0", "5");
    see_path(scene, "nvme0", "1", "1");
    const Plan plan = scene.apply();
    EXPECT_THAT(targets(plan, SettingKind::RfsFlows), ElementsAre("4096")) << record;
    EXPECT_EQ(planned_worker(plan), 1);
    EXPECT_EQ(plan.controllers[0].queues.back().reason, Reason::FollowSubmitters);
    EXPECT_THAT(plan.advice, IsEmpty());

    see_path(scene, "nvme0", "5", "5");
    EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
    EXPECT_EQ(scene.plan().controllers[0].queues.back().reason, Reason::InPlace);
  }
}

TEST(WorkerWithoutACpu, IsToldFromAFixedOneOfTheSameHost) {
  FakeHost host = with_parameter_set();
  host.add_tcp_controller();
  Scene scene{host};
  scene.load("nvme0", "5");
  scene.load("nvme1", "5");
  see_path(scene, "nvme0", "1", "0");
  see_path(scene, "nvme1", "1", "1");
  const Plan plan = scene.plan();
  EXPECT_EQ(planned_worker(plan, 0), 0);
  EXPECT_EQ(planned_worker(plan, 1), 1);
  EXPECT_EQ(advice_on(plan, "unbound-workqueue").controller, "nvme0");
  EXPECT_EQ(std::ranges::count(plan.advice, "nvme1", &Advice::controller), 0);
}

TEST(WorkerWithoutACpu, ProvesFixedIfItStaysOnceItsRepliesAreSteered) {
  for (const bool has_rfs : {true, false}) {
    Scene scene{with_parameter_set()};
    if (!has_rfs) scene.snapshot.rfs_table.reset();
    scene.load("nvme0", "5");
    see_path(scene, "nvme0", "0", "0");
    ASSERT_THAT(scene.apply().changes, Not(IsEmpty()));
    if (!has_rfs) {
      see_path(scene, "nvme0", "4", "0");
      ASSERT_THAT(targets(scene.apply(), SettingKind::NicIrqAffinity), ElementsAre(Within("0-3")));
    }
    see_path(scene, "nvme0", "0", "0");
    EXPECT_THAT(scene.plan().changes, IsEmpty()) << has_rfs;
    EXPECT_THAT(advice_ids(scene.plan()), Contains("unbound-workqueue")) << has_rfs;
  }
}

TEST(WorkerWithoutACpu, IsPredictedOnlyIfItIsKnownToBeOne) {
  Scene unsure{with_parameter_set()}, sure{with_parameter_set("reset nvme0 0 done")};
  unsure.load("nvme0", "5");
  sure.load("nvme0", "5");
  EXPECT_EQ(planned_worker(unsure.plan()), std::nullopt);
  EXPECT_EQ(sure.plan().controllers[0].queues.back().runs_on, cpus("1"));
  EXPECT_EQ(planned_worker(sure.plan()), 1);
}

TEST(WorkerWithoutACpu, IsKnownFromOurKernelModule) {
  FakeHost host = with_parameter_set();
  host.write("/sys/module/nvmebalance/initstate", "live");
  for (const auto& [text, binding] : {std::pair{"none", WorkerBinding::Arrival}, {"3", WorkerBinding::Fixed}}) {
    host.write("/sys/class/nvme/nvme0/nvmebalance/1/worker_cpu", text);
    EXPECT_EQ(read_snapshot(host.root()).controllers[0].connection->binding, binding) << text;
  }
}

TEST(WorkerWithoutACpu, IsNotDrawnOntoAnExcludedSubmitter) {
  Scene scene{with_parameter_set("reset nvme0 0 done"), "exclude_cpus: 5"};
  scene.load("nvme0", "5");
  const Plan plan = scene.plan();
  EXPECT_THAT(targets(plan, SettingKind::RfsFlows), IsEmpty());
  EXPECT_THAT(targets(plan, SettingKind::NicIrqAffinity), ElementsAre(Within("4,6-7")));
}

}  // namespace
}  // namespace nvmebalance
