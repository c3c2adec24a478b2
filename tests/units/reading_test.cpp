#include "apply/writer.hpp"
#include "discover/cgroup/read_applications.hpp"
#include "observe/units.hpp"
#include "support/temporary_directory.hpp"
#include "support/unpack.hpp"
#include "units/unit_scene.hpp"

namespace nvmebalance {
namespace {

std::vector<std::string> warnings_for(const FakeHost& host, const std::string& pattern) {
  std::vector<std::string> texts;
  for (const Error& warning : read_snapshot(host.root(), {.applications = {pattern}}).warnings) {
    texts.push_back(warning.message());
  }
  return texts;
}

TEST(Applications, AreNamedWholeAndKeepTheirLetterCase) {
  const Policy policy = parse_policy(R"(applications: [{unit: 'My\x2dDB@*.service'}])", "policy.yaml").value();
  EXPECT_THAT(policy.applications, ElementsAre(R"(My\x2dDB@*.service)"));
  EXPECT_EQ(parse_policy(to_yaml(policy), "policy.yaml").value(), policy);
  for (const char* bad : {"[{unit: postgresql}]", "[{unit: system.slice}]", "[{}]", "[db.service]", "db.service"}) {
    EXPECT_FALSE(parse_policy(fmt::format("applications: {}", bad), "policy.yaml")) << bad;
  }
}

TEST(Applications, ThatMatchNothingGetAWarning) {
  FakeHost host = database_host();
  add_unit(host, "/sys/fs/cgroup/system.slice/_cpu.service", 200);
  EXPECT_THAT(warnings_for(host, database), IsEmpty());
  EXPECT_THAT(warnings_for(host, "cpu.service"), IsEmpty());
  EXPECT_THAT(warnings_for(host, "DB*"), ElementsAre(HasSubstr("matches no running service")));
  host.remove("/sys/fs/cgroup/cgroup.controllers");
  EXPECT_THAT(warnings_for(host, database), ElementsAre(HasSubstr("takes cgroup v2")));
}

TEST(Applications, ThatHaveStoppedAreWidenedForTheirNextStart) {
  FakeHost host = database_host();
  const auto outline = [&] { return reading::outline_applications(host.root(), {}, {database_cpus}); };
  host.write(database_group + "/cpuset.cpus", "4-5,7");
  const std::string running = outline();
  host.write(database_group + "/cgroup.events", "populated 0");
  EXPECT_FALSE(read_snapshot(host.root(), {.held = {database_cpus}}).settings.contains(database_cpus));

  host.write("/run/systemd/system.control/" + database + ".d/50-AllowedCPUs.conf",
             "[Service]\nAllowedCPUs=\nAllowedCPUs=4-5 7");
  Scene scene{read_snapshot(host.root(), {.held = {database_cpus}, .applications = {database}})};
  scene.history = {.journal = {.held = {{database_cpus, {.written = "4-5,7"}}}}, .pacing = Pacing::patient()};
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("", Reason::HandBack)));
  EXPECT_EQ(scene.plan().changes.at(0).from, "4-5,7");
  EXPECT_NE(outline(), running);
}

TEST(Applications, AreForgottenAfterARestartAndLeftToWhoeverSetsTheirCpus) {
  FakeHost host = database_host();
  const auto reconciled = [&](const char* cpus) {
    host.write(database_group + "/cpuset.cpus", cpus);
    const Snapshot snapshot = read_snapshot(host.root(), {.held = {database_cpus}});
    return reconcile({.held = {{database_cpus, {.written = "4-7"}}}}, snapshot).journal;
  };
  EXPECT_TRUE(reconciled("4-7").held.contains(database_cpus));
  EXPECT_EQ(reconciled("0-7"), JournalState{});
  EXPECT_TRUE(reconciled("1").yielded.contains(database_cpus));
  host.remove("/sys/fs/cgroup/cgroup.controllers");
  EXPECT_TRUE(reconciled("").held.contains(database_cpus));
}

TEST(Applications, AreKeptInTheJournalWhileTheirCpusCannotBeRead) {
  for (const std::string& file : {database_group + "/cpuset.cpus", std::string{"/sys/devices/system/cpu/possible"}}) {
    FakeHost host = database_host();
    host.write(database_group + "/cpuset.cpus", "4-7");
    host.write(file, "4-7", 0);
    const Snapshot snapshot = read_snapshot(host.root(), {.held = {database_cpus}});
    EXPECT_TRUE(
        reconcile({.held = {{database_cpus, {.written = "4-7"}}}}, snapshot).journal.held.contains(database_cpus))
        << file;
  }
}

TEST(Applications, BelowARootAreChangedOnlyOverThatRootsBus) {
  const TemporaryDirectory directory;
  unpack(database_host().root(), directory.path());
  const DirectoryRoot root = DirectoryRoot::open(directory.path()).value();
  std::vector<Error> warnings;
  Writer writer = Writer::open(root, warnings).value();
  const std::array change{Change{.setting = database_cpus, .to = "4-7", .reason = Reason::NearDrives}};
  auto outcomes = writer.apply(read_snapshot(root, {.applications = {database}}), change);
  if (outcomes.at(0).status == Outcome::Status::Blocked) outcomes = writer.finished(Time::max());
  EXPECT_EQ(outcomes.at(0).status, Outcome::Status::Failed);
  EXPECT_THAT(outcomes.at(0).error.value().message(), HasSubstr("/run/dbus/system_bus_socket"));
  EXPECT_EQ(writer.journal(), JournalState{});
}

TEST(Submitters, HaveTheirPodAndTheNodesOfTheirMemory) {
  for (const char* path : {"/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod1f_2e.slice/cri-9.scope",
                           "/kubepods/burstable/pod1f-2e/9"}) {
    FakeHost host;
    host.write("/proc/100/cgroup", fmt::format("0::{}", path));
    host.write(fmt::format("/sys/fs/cgroup{}/memory.numa_stat", path),
               "anon N0=100 N1=0\nfile N0=20 N1=8\nshmem N0=5 N1=0\nfile_mapped N0=7 N1=7");
    Activity activity{.controllers = {{"nvme0", {}}}};
    Units{host.root()}.sample({{7, {{100}, {{"nvme0", {{CpuId{5}, 300}}}}}}}, activity);
    const UnitState& unit = activity.units.begin()->second;
    EXPECT_EQ(unit.pod, "1f-2e");
    EXPECT_EQ(unit.memory.at(NodeId{0}).bytes, 120);
    EXPECT_EQ(unit.memory.at(NodeId{0}).anonymous_bytes, 105);
    EXPECT_EQ(unit.memory.at(NodeId{1}).bytes, 8);
  }
}

TEST(Submitters, GetTheirWritebackByTheIdOfTheirGroup) {
  const TemporaryDirectory directory;
  unpack(database_host().root(), directory.path());
  const DirectoryRoot root = DirectoryRoot::open(directory.path()).value();
  Activity activity{.controllers = {{"nvme0", {}}}};
  Units{root}.sample({{root.status(database_group).value().inode, {.written_back = {{"nvme0", 300}}}}}, activity);
  EXPECT_EQ(activity.controllers["nvme0"].units[database].written_back, 300);
}

}  // namespace
}  // namespace nvmebalance
