#include "base/text.hpp"
#include "report/status.hpp"
#include "units/unit_scene.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

constexpr double gibibyte = 1 << 30;

TEST(AListedUnit, GoesToItsDrivesNodeAndStaysThroughAPause) {
  UnitScene scene;
  scene.policy.exclude_cpus = cpus("7");
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("4-6", Reason::NearDrives)));
  scene.submit("nvme0", "4-6");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.submit("nvme0", "");
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.snapshot.applications.units.at(database).is_listed = false;
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("", Reason::HandBack)));
}

TEST(AListedUnit, IsTheOnlyOneThatMoves) {
  FakeHost host = database_host();
  add_unit(host, "/sys/fs/cgroup/system.slice/other.service", 200);
  UnitScene scene{host, "other.service"};
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  EXPECT_EQ(scene.obstacle(), "idle");
}

TEST(AListedUnit, IsDrawnByItsWritebackToo) {
  UnitScene scene;
  scene.activity.controllers["nvme0"].units[database] = {.written_back = 500};
  EXPECT_THAT(targets(scene.plan(), SettingKind::UnitCpus), ElementsAre("4-7"));
}

TEST(AListedUnit, GoesToAWorkerThatCannotMoveAndElseToTheNic) {
  for (const auto& [workqueue, node] :
       {std::pair{FakeWorkqueue::AlwaysBound, "0-3"}, std::pair{FakeWorkqueue::Unbound, "4-7"}}) {
    FakeHost host = with_tcp(workqueue);
    add_unit(host, database_group);
    EXPECT_THAT(targets(UnitScene{host}.plan(), SettingKind::UnitCpus), ElementsAre(node));
  }
}

TEST(AListedUnit, GoesToTheNicIfTheWorkerFollowsItsReplies) {
  FakeHost host = with_tcp(FakeWorkqueue::Bound);
  host.write("/sys/module/nvme_tcp/parameters/wq_unbound", "Y");
  add_unit(host, database_group);
  EXPECT_THAT(targets(UnitScene{host}.plan(), SettingKind::UnitCpus), ElementsAre("4-7"));
}

TEST(AListedUnit, IsWidenedOnceItsSliceIsConfined) {
  FakeHost host = database_host();
  UnitScene scene{host};
  scene.apply();
  host.write(database_group + "/cpuset.cpus", "4-7");
  host.write("/sys/fs/cgroup/system.slice/cpuset.cpus.effective", "2-5");
  scene.snapshot.applications = UnitScene{host}.snapshot.applications;
  EXPECT_THAT(targets(scene.plan(), SettingKind::UnitCpus), ElementsAre(""));
}

TEST(AListedUnit, IsLeftAloneIfItsHugePagesAreElsewhere) {
  for (const auto& [node, obstacle] : {std::pair{0, "memory-elsewhere"}, std::pair{1, ""}}) {
    FakeHost host = database_host();
    host.write("/proc/100/status", "HugetlbPages:\t 1048576 kB\nCpus_allowed_list:\t0-7");
    for (const int each : {0, 1}) {
      host.write(
          fmt::format("/sys/devices/system/node/node{}/meminfo", each),
          fmt::format("Node {0} HugePages_Total: 600\nNode {0} HugePages_Free: {1}", each, each == node ? 88 : 600));
    }
    EXPECT_EQ(UnitScene{host}.obstacle(), obstacle);
  }
}

TEST(AListedUnit, IsLeftAloneWhereTheHostOrItsOwnerForbidsIt) {
  const auto obstacle_after = [](const std::string& path, const char* text) {
    FakeHost host = database_host();
    host.write(path, text);
    return UnitScene{host}.obstacle();
  };
  EXPECT_EQ(obstacle_after(database_group + "/cpuset.cpus", "0-7"), "");
  EXPECT_EQ(obstacle_after(database_group + "/cpuset.cpus", "1-6"), "cpus-set");
  EXPECT_EQ(obstacle_after("/sys/fs/cgroup/system.slice/cpuset.cpus.effective", "0-5"), "cpus-set");
  EXPECT_EQ(obstacle_after("/proc/100/status", "Cpus_allowed_list:\t3"), "threads-pinned");
  EXPECT_EQ(obstacle_after("/proc/sys/kernel/osrelease", "6.1.0"), "old-kernel");

  FakeHost below = database_host();
  add_unit(below, database_group + "/workers", 101, "2");
  EXPECT_EQ(UnitScene{below}.obstacle(), "threads-pinned");

  FakeHost pod = with_drive({});
  add_unit(pod, "/sys/fs/cgroup/kubepods.slice/kubepods-pod1.slice/" + database);
  UnitScene scene{pod};
  scene.policy.takeover = true;
  EXPECT_EQ(scene.obstacle(), "kubelet");
  EXPECT_THAT(advice_on(scene.plan(), "unit-left-alone").text, HasSubstr("a kubelet manages it"));
}

TEST(AListedUnit, IsLeftAloneWithoutOneBestNodeOrSomebodyToWidenIt) {
  FakeHost host = database_host();
  host.add_drive({.node = 0, .vectors = FakeVectors::Managed});
  UnitScene scene{host};
  scene.submit("nvme1", "0-7", 9'000);
  EXPECT_EQ(scene.obstacle(), "spans-nodes");
  scene.submit("nvme1", "0-7", 1'000);
  EXPECT_EQ(scene.obstacle(), "");
  scene.policy.restore_on_exit = false;
  EXPECT_EQ(scene.obstacle(), "no-restore");
  scene.activity.source = ActivitySource::Perf;
  EXPECT_EQ(scene.obstacle(), "unobserved");

  FakeHost hidden = with_drive({.node = -1, .vectors = FakeVectors::Managed});
  add_unit(hidden, database_group);
  EXPECT_EQ(UnitScene{hidden}.obstacle(), "no-node");
}

TEST(AListedUnit, IsLeftAloneIfItsMemoryIsElsewhereOrWouldNotFit) {
  UnitScene scene;
  const auto obstacle_with = [&](UnitState::Memory far, UnitState::Memory near) {
    scene.state().memory = {{NodeId{0}, far}, {NodeId{1}, near}};
    return scene.obstacle();
  };
  EXPECT_EQ(obstacle_with({gibibyte, gibibyte}, {gibibyte, gibibyte}), "");
  EXPECT_EQ(obstacle_with({gibibyte, 0}, {gibibyte / 4, 0}), "memory-elsewhere");
  EXPECT_EQ(obstacle_with({gibibyte / 100, 0}, {}), "");
  EXPECT_EQ(obstacle_with({3 * gibibyte, 3 * gibibyte}, {3 * gibibyte, 0}), "memory-too-large");
  EXPECT_EQ(obstacle_with({3 * gibibyte, 0}, {3 * gibibyte, 0}), "");
}

TEST(AListedUnit, NeedsRoomThatAnotherHasNotTaken) {
  UnitScene scene;
  scene.busy("4-7", 0.65);
  EXPECT_EQ(scene.obstacle(), "no-room");
  scene.busy("4-7", 0.125);
  scene.state().demand = {.cpus = 1, .waiting = 0.15};
  EXPECT_EQ(scene.obstacle(), "no-room");

  FakeHost host = database_host();
  add_unit(host, "/sys/fs/cgroup/system.slice/db@2.service", 200);
  UnitScene two{host};
  two.activity.controllers["nvme0"].units["db@2.service"].submitted = evenly(cpus("0-3"), 100);
  two.activity.units["db@2.service"].demand = {.cpus = 2};
  EXPECT_THAT(targets(two.plan(), SettingKind::UnitCpus), ElementsAre("4-7"));
}

TEST(AListedUnit, IsWidenedAtOnceAndThenWaitsLongerEachTime) {
  UnitScene scene;
  for (const auto wait : {2min, 4min, 8min}) {
    scene.history.pacing = {};
    ASSERT_THAT(scene.apply().changes, ElementsAre(Sets("4-7", Reason::NearDrives)));
    scene.history.pacing = Pacing::patient();
    scene.history.short_of_cpu = {database};
    EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("", Reason::ShortOfCpu)));
    scene.now += wait - 1s;
    EXPECT_EQ(scene.obstacle(), "backing-off");
    scene.now += 1s;
  }
}

TEST(AListedUnit, NeverGoesStraightToAnotherNode) {
  FakeHost host = database_host();
  host.add_drive({.node = 0, .vectors = FakeVectors::Managed});
  UnitScene scene{host};
  ASSERT_THAT(targets(scene.apply(), SettingKind::UnitCpus), ElementsAre("4-7"));
  scene.submit("nvme1", "4-7", 9'000);
  EXPECT_THAT(targets(scene.plan(), SettingKind::UnitCpus), IsEmpty());
  scene.submit("nvme1", "4-7", 90'000);
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("", Reason::NoBetterNode)));
  EXPECT_EQ(scene.obstacle(), "backing-off");
}

TEST(AListedUnit, IsWidenedUnderPressureEvenWithTheBrakeOn) {
  UnitScene scene;
  scene.apply();
  scene.policy.mode = Mode::Observe;
  EXPECT_THAT(scene.plan().changes, IsEmpty());
  scene.history.short_of_cpu = {database};
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("", Reason::ShortOfCpu)));
}

TEST(AListedUnit, IsWidenedOnceTheGuardFindsItSlower) {
  UnitScene scene;
  const auto sample = [&](std::string_view from, double latency) {
    scene.now += 500ms;
    scene.submit("nvme0", from);
    scene.activity.seconds = 0.5;
    scene.activity.controllers["nvme0"].throughput.reads = {10'000, 4e7, 10'000 * latency};
    learn_from_sample(scene.history, scene.snapshot, scene.activity, scene.plan(), scene.now);
  };
  for (int count = 0; count < 4; ++count) sample("0-3", 100e-6);
  ASSERT_THAT(scene.apply().changes, ElementsAre(Sets("4-7", Reason::NearDrives)));
  for (int count = 0; count < 9; ++count) sample("4-7", 130e-6);
  EXPECT_THAT(targets(scene.apply(), SettingKind::UnitCpus), ElementsAre(""));
  EXPECT_EQ(scene.obstacle(), "guarded");
}

TEST(AListedUnit, IsReportedWithItsCpusMemoryAndDrivesAndIsNeverInAScript) {
  UnitScene scene;
  scene.submit("nvme0", "0-3");
  scene.state().memory = {{NodeId{0}, {1000}}, {NodeId{1}, {1000}}};
  const Plan plan = scene.plan();
  const Report report{scene.snapshot, scene.activity, scene.policy, plan};
  EXPECT_THAT(to_table(report, Rows::All), HasSubstr("runs on node 0, memory on nodes 0 and 1, drives"));
  EXPECT_THAT(to_json(report), HasSubstr(R"("unit": "db\\x2dmain@1.service")"));
  EXPECT_THAT(to_json(report), HasSubstr(R"("allowed_cpus": "4-7")"));
  EXPECT_THAT(to_script(report), HasSubstr("Only the service changes the CPUs of a unit"));
  EXPECT_THAT(to_script(report), Not(HasSubstr("set-property")));
}

Advice advice_for_a_far_unit(UnitScene& scene, const std::string& name = database) {
  scene.load("nvme0", "0-3");
  scene.activity.controllers["nvme0"].units[name].submitted = evenly(cpus("0-3"), 10'000);
  return advice_on(scene.plan(), "remote-submitter");
}

TEST(AFarService, IsToldToMeasureFirstAndOnlyRootSeesItsName) {
  UnitScene scene{database_host(), "other.service"};
  const Advice advice = advice_for_a_far_unit(scene);
  EXPECT_EQ(advice.command, "nvmebalance trial --unit " + shell_word(database));
  EXPECT_THAT(advice.text, HasSubstr("CPUAffinity=4-7 "));
  const std::size_t start = advice.text.find("applications:");
  const std::string line = advice.text.substr(start, advice.text.find(" to the policy") - start);
  EXPECT_THAT(parse_policy(line, "policy.yaml").value().applications, ElementsAre(database));

  const Plan plan = scene.plan();
  const auto status = [&](bool is_root) {
    return to_status_json({scene.snapshot, scene.activity, scene.policy, plan}, {{}, {}}, {.with_processes = is_root});
  };
  EXPECT_THAT(status(true), HasSubstr("x2dmain"));
  EXPECT_THAT(status(false), Not(HasSubstr("x2dmain")));
}

TEST(AFarService, GetsNoCommandOnAnOldKernelOrWithANameThatNoUnitHas) {
  UnitScene old{database_host({.kernel = "6.1.0"}), "other.service"};
  EXPECT_EQ(advice_for_a_far_unit(old).command, std::nullopt);
  EXPECT_THAT(advice_for_a_far_unit(old).text, HasSubstr("CPUAffinity=4-7 "));
  UnitScene scene{database_host(), "other.service"};
  EXPECT_THAT(advice_for_a_far_unit(scene, "'; reboot #.service").text, testing::EndsWith("measure it on CPUs 4-7."));
}

}  // namespace
}  // namespace nvmebalance
