#include "examples/fake_module.hpp"
#include "plan/module_gain.hpp"
#include "plan/random_scene.hpp"

namespace nvmebalance {
namespace {

constexpr SettingKind vector_cpu = SettingKind::ManagedIrqCpu;
constexpr SettingKind worker_cpu = SettingKind::WorkerCpu;

// One managed vector for both nodes, on CPU 0.
FakeHost one_managed_queue(bool threaded = false) {
  return with_drive({.queues = {{"0-7"}}, .vectors = FakeVectors::Managed, .threaded = threaded});
}

FakeHost piled_drives() {
  FakeHost host{{.nodes = {{"0-7"}, {"8-15"}}}};
  const FakeDrive drive{.node = -1, .queues = {{"0-3"}, {"4-7"}, {"8-11"}, {"12-15"}}, .vectors = FakeVectors::Managed};
  host.add_drive(drive);
  host.add_drive(drive);
  return host;
}

Scene saturated(const FakeHost& host) {
  Scene scene{host};
  for (const char* name : {"nvme0", "nvme1"}) scene.load(name, "0-15", 250'000);
  scene.see_handlers();
  scene.busy("0-15", 0.3);
  scene.busy("0,4,8,12", 1);
  return scene;
}

FakeHost wide_queues() {
  return with_drive(
      {.node = 0, .queues = {{"0-15", "", "15"}, {"16-31"}, {"32-47"}, {"48-63"}}, .vectors = FakeVectors::Managed},
      {.nodes = {{"0-63"}}});
}

Scene loaded_from_the_first_l3(const FakeHost& host) {
  Scene scene{host};
  scene.group(&Cpu::l3, 8);
  scene.load("nvme0", "0-7", 800'000);
  return scene;
}

std::string gain_of(const Scene& scene) {
  return module_gain(scene.snapshot, scene.activity, scene.policy, scene.history, scene.plan())
      .value_or(Advice{})
      .in_full();
}

TEST(WithTheModule, AManagedVectorFollowsItsLoadAndStaysThroughAPause) {
  Scene scene{with_module_loaded(one_managed_queue())};
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_TRUE(scene.plan().depends_on_load);
  scene.load("nvme0", "2");
  EXPECT_THAT(scene.plan().changes, IsEmpty());

  scene.load("nvme0", "5");
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, vector_cpu), ElementsAre("5"));
  EXPECT_EQ(plan.controllers[0].now.overall, 0);
  EXPECT_EQ(plan.controllers[0].planned.overall, 1);
  EXPECT_THAT(plan.advice, IsEmpty());
  EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  scene.load("nvme0", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.policy.strategy = Strategy::Ignore;
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("0", Reason::HandBack)));
}

TEST(WithTheModule, TwoDrivesOnTheSameCpusGetACpuForEachVector) {
  Scene scene = saturated(with_module_loaded(piled_drives()));
  const Plan plan = scene.apply();
  EXPECT_THAT(targets(plan, vector_cpu),
              UnorderedElementsAre(Within("1-3"), Within("5-7"), Within("9-11"), Within("13-15")));
  EXPECT_THAT(plan.changes, Each(testing::Field(&Change::reason, Reason::Overloaded)));
  EXPECT_THAT(plan.advice, IsEmpty());
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(WithTheModule, AVectorInAnotherL3JoinsItsSubmitters) {
  const Plan plan = loaded_from_the_first_l3(with_module_loaded(wide_queues())).plan();
  EXPECT_THAT(targets(plan, vector_cpu), ElementsAre(Within("0-7")));
  EXPECT_EQ(plan.controllers[0].now.cache, 0);
  EXPECT_EQ(plan.controllers[0].planned.cache, 1);
}

TEST(WithTheModule, AVectorLeavesABarredCpuOnlyInsideItsMask) {
  const FakeHost host = with_module_loaded(with_drive({.vectors = FakeVectors::Managed}));
  Scene scene{host, "exclude_cpus: 0-4"};
  scene.load("nvme0", "0-7");
  const Plan plan = scene.plan();
  EXPECT_THAT(targets(plan, vector_cpu), ElementsAre(Within("5-7")));
  EXPECT_THAT(advice_ids(plan), Not(Contains("managed-vector-on-barred-cpu")));
}

TEST(WithTheModule, AVectorKeepsToItsUnit) {
  Scene scene{with_module_loaded(one_managed_queue())};
  scene.load("nvme0", "2-3");
  scene.activity.controllers["nvme0"].units["db.service"] = {evenly(cpus("2-3"), 10'000), cpus("2-3")};
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("2", Reason::OutsideUnit)));
}

TEST(WithTheModule, AVectorTakesItsThreadAlongUnlessSomebodyHasTunedThat) {
  Scene scene{with_module_loaded(one_managed_queue(true))};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.plan(), vector_cpu), ElementsAre("5"));
  EXPECT_THAT(targets(scene.plan(), SettingKind::ThreadAffinity), IsEmpty());
  EXPECT_EQ(scene.plan().controllers[0].planned.overall, 1);
  scene.history.journal.yielded[{SettingKind::ThreadAffinity, "0000:81:00.0", "q1"}] = 0;
  EXPECT_THAT(targets(scene.plan(), vector_cpu), IsEmpty());
}

TEST(WithTheModule, AVectorStaysIfItsThreadWasPinnedBeforeWeCame) {
  Scene scene{with_module_loaded(one_managed_queue(true))};
  scene.snapshot.settings.at({SettingKind::ThreadAffinity, "0000:81:00.0", "q1"}).value = "3";
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.apply(), vector_cpu), IsEmpty());
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(WithTheModule, AWorkerJoinsALoneSubmitterOnItsOwnCpu) {
  Scene scene{with_module_loaded(with_tcp(FakeWorkqueue::AlwaysBound))};
  EXPECT_THAT(targets(scene.plan(), worker_cpu), IsEmpty());
  scene.load("nvme0", "1-3", 300);
  EXPECT_THAT(targets(scene.plan(), worker_cpu), IsEmpty());
  for (const char* cpu : {"2", "6", "5"}) {
    scene.load("nvme0", cpu, 300);
    EXPECT_THAT(targets(scene.apply(), worker_cpu), ElementsAre(cpu));
    EXPECT_EQ(scene.plan().verdict, Verdict::Optimal);
  }
  scene.load("nvme0", "");
  EXPECT_THAT(targets(scene.plan(), worker_cpu), IsEmpty());
  scene.policy.strategy = Strategy::Ignore;
  EXPECT_THAT(targets(scene.plan(), worker_cpu), ElementsAre("0"));
}

TEST(WithTheModule, AWorkerLeavesABarredCpuUnlessItsQueueIsTheirs) {
  Scene scene{with_module_loaded(with_tcp(FakeWorkqueue::AlwaysBound, {.queues = {"0", "1-7"}})), "exclude_cpus: 0-1"};
  scene.load("nvme0", "0,2-3");
  EXPECT_THAT(targets(scene.plan(), worker_cpu), ElementsAre(Within("2-3")));
}

TEST(WithTheModule, IoCpuIsUsedOnlyIfThePolicyAllowsIt) {
  Scene scene{with_module_loaded(with_tcp(FakeWorkqueue::Bound, {.io_cpu = {"0"}}))};
  scene.load("nvme0", "5");
  EXPECT_THAT(targets(scene.plan(), worker_cpu), ElementsAre("5"));
  EXPECT_THAT(targets(scene.plan(), SettingKind::IoCpu), IsEmpty());
  scene.policy.irreversible = true;
  EXPECT_THAT(targets(scene.plan(), worker_cpu), IsEmpty());
  EXPECT_THAT(targets(scene.plan(), SettingKind::IoCpu), ElementsAre("5"));
}

// Returns the mask of each vector that got a file.
std::map<SettingId, CpuSet> add_module_files(Snapshot& snapshot) {
  std::map<SettingId, CpuSet> masks;
  for (Controller& controller : snapshot.controllers) {
    for (Queue& queue : controller.queues) {
      const std::string item = fmt::format("q{}", number(queue.id));
      if (queue.vector && queue.vector->managed == true && !queue.vector->effective.empty()) {
        const SettingId id = queue.vector->managed_cpu.emplace(SettingId{vector_cpu, controller.key, item});
        snapshot.settings[id].value = queue.vector->effective.list();
        masks[id] = snapshot.settings.at(queue.vector->affinity.value()).cpus();
      } else if (queue.worker && !queue.io_cpu) {
        queue.worker_cpu = {worker_cpu, controller.key, item};
        snapshot.settings[*queue.worker_cpu].value = CpuSet{*queue.worker}.list();
      }
    }
  }
  return masks;
}

TEST(WithTheModule, AnyPlanKeepsToAllowedCpusOfTheMaskAndLeavesNothingToChange) {
  std::set<SettingKind> kinds;
  for (unsigned seed = 1; seed < 300 && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    if (seed % 5 == 0) continue;  // large machines, which take too long
    RandomScene maker{seed};
    Scene scene = maker.make(3);
    maker.add_fabric(scene);
    if (scene.snapshot.tcp_workers.unbound) continue;  // the module moves no unbound worker
    if (seed % 3 == 0) maker.add_rules(scene);
    const auto masks = add_module_files(scene.snapshot);
    const Processors& processors = scene.snapshot.processors;
    const CpuSet allowed = processors.online - processors.isolated - scene.policy.exclude_cpus;
    for (int round = 0; round < 3; ++round) {
      maker.shuffle_load(scene);
      for (const Change& change : scene.apply().changes) {
        if (kind_of(change.setting.kind).lever != Lever::Module) continue;
        kinds.insert(change.setting.kind);
        const CpuSet reach = change.setting.kind == vector_cpu ? masks.at(change.setting) & allowed : allowed;
        EXPECT_THAT(change.to, Within(reach.list()));
      }
      EXPECT_THAT(scene.plan().changes, IsEmpty());
    }
  }
  EXPECT_THAT(kinds, ElementsAre(vector_cpu, worker_cpu));
}

TEST(WithoutTheModule, ThePlanSaysWhatItWouldGain) {
  for (const FakeHost& host : {one_managed_queue(), with_tcp(FakeWorkqueue::AlwaysBound)}) {
    Scene scene{host};
    scene.load("nvme0", "5");
    EXPECT_THAT(gain_of(scene), testing::ContainsRegex("nvmebalance-dkms.*locality of nvme0 would be 100%, not 0%"));
  }
  EXPECT_THAT(gain_of(saturated(piled_drives())), HasSubstr("saturated CPUs would be relieved"));
  EXPECT_THAT(gain_of(loaded_from_the_first_l3(wide_queues())), HasSubstr("cache locality of nvme0 would be 100%"));
}

TEST(WithoutTheModule, ItIsNotOfferedWhereItWouldNotHelp) {
  const auto gain_with = [](const FakeHost& host, const char* submitters) {
    Scene scene{host};
    scene.load("nvme0", submitters);
    return gain_of(scene);
  };
  EXPECT_EQ(gain_with(one_managed_queue(), "2"), "");
  EXPECT_EQ(gain_with(one_managed_queue(), "0-7"), "");
  EXPECT_EQ(gain_with(with_drive(shared_vector()), "5"), "");
  EXPECT_EQ(gain_with(with_module_loaded(one_managed_queue()), "5"), "");
  EXPECT_EQ(gain_with(with_tcp(FakeWorkqueue::AlwaysBound, {}, {}, {.kernel = "5.4.0"}), "5"), "");
  FakeHost hyper_v = one_managed_queue();
  for (const char* irq : {"40", "41"})
    hyper_v.write(fmt::format("/sys/kernel/irq/{}/chip_name", irq), "Hyper-V PCIe MSI");
  EXPECT_EQ(gain_with(hyper_v, "5"), "");
  FakeHost xen = one_managed_queue();
  xen.write("/sys/hypervisor/type", "xen");
  EXPECT_EQ(gain_with(xen, "5"), "");
}

}  // namespace
}  // namespace nvmebalance
