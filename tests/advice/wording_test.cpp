// What `plan`, `status` and the log say must not mislead somebody who has never seen the manual.

#include "advice/hosts.hpp"
#include "policy/warnings.hpp"

namespace nvmebalance {
namespace {

TEST(Headline, NamesOnlyThoseThatGainAndWhatTheyGain) {
  Scene scene = loaded_from_cpu_5(array_host(2));
  QueueActivity& queue = scene.activity.controllers["nvme0"].queues[QueueId{1}];
  queue.handled = {{CpuId{0}, 10'000}};
  queue.received = {{CpuId{0}, 2'100}, {CpuId{6}, 7'900}};
  ASSERT_EQ(scene.plan().controllers[1].verdict, Verdict::Fixable) << "the idle one shares the NIC";
  EXPECT_THAT(headline_of(scene), HasSubstr("would improve nvme0. Replies would be received beside the worker"));
  EXPECT_THAT(on_one_line(plan_text(scene)), HasSubstr("receive 79% -> 0% to join the worker"));
}

TEST(Headline, SaysThatAnUntriedVectorMayBeRefused) {
  const auto scene_with = [](FakeVectors vectors) {
    return Scene{with_drive({.queues = {{"0-3", "6"}, {"4-7"}}, .vectors = vectors}, {.kernel = "6.1.0"})};
  };
  const Scene untried = scene_with(FakeVectors::Writable);
  EXPECT_THAT(headline_of(untried), HasSubstr("the kernel may refuse"));
  EXPECT_THAT(on_one_line(plan_text(untried)), ContainsRegex("irq-affinity q1.*may refuse it"));
  const Change change = untried.plan().changes.at(0);
  EXPECT_THAT(describe(Outcome{change, Outcome::Status::Written}), Not(HasSubstr("refuse")));
  EXPECT_THAT(plan_text(scene_with(FakeVectors::Xen)), AllOf(HasSubstr("irq-affinity"), Not(HasSubstr("refuse"))));
}

TEST(FoldedChanges, AreASentenceWithOneExampleOfCpusThatExist) {
  FakeDrive drive{.node = -1, .queues = {}, .vectors = FakeVectors::Xen};
  for (int cpu = 16; cpu < 32; ++cpu)
    drive.queues.push_back({fmt::format("{},{}", cpu, cpu + 32), "0-15,32-47,64-127"});
  const Scene scene{with_drive(drive, {.nodes = {{"0-15,32-47"}, {"16-31,48-63"}}, .sibling_offset = 32})};
  const std::string text = on_one_line(plan_text(scene));
  EXPECT_THAT(text,
              ContainsRegex("16 x irq-affinity q1-16: so that the interrupt fires only on a CPU that submits to its "
                            "queue; for example q1 \\(IRQ 41\\) for CPUs 16,48: 0-15,32-47 -> (16|48)"));
  EXPECT_THAT(text, Not(ContainsRegex("127|within")));
}

TEST(StatusScreen, ListsWhatObserveModeKeepsBack) {
  const Scene scene = loaded_from_cpu_5(array_host(1, FakeWorkqueue::Unbound), "mode: observe");
  const std::vector<Change> withheld = scene.plan().withheld;
  ASSERT_GE(withheld.size(), 5);
  const std::string text = on_one_line(status_text(scene));
  for (const Change& change : withheld) EXPECT_THAT(text, HasSubstr(describe(change)));
}

TEST(StatusScreen, TellsAPathThatIsDownFromAnIdleOneAndExplainsItsMarks) {
  FakeHost host = array_host(3);
  host.write("/sys/class/nvme/nvme2/state", "connecting");
  const std::string text = status_text(loaded_from_cpu_5(host));
  EXPECT_THAT(text, ContainsRegex("\nnvme1 +0 [^\n]*\nnvme2 +connecting"));
  EXPECT_THAT(text, ContainsRegex("\nlocal: [^\n]+! shares differ; +\\. none; +\\? unknown\n"));
}

TEST(StatusScreen, KeepsItsRowsInPlaceWhenRatesChange) {
  Scene scene = loaded_from_cpu_5(array_host(2));
  for (const double rate : {9'000, 11'000}) {
    scene.load("nvme1", "5", rate);
    EXPECT_THAT(status_text(scene, {.rows = 40}),
                ContainsRegex("\nnvme0 [^\n]*\nnvme1 .*Who submits\n  nvme0 [^\n]*\n  nvme1 "));
  }
}

TEST(LogLine, OfASharedChangeNamesItsControllersAndTheirLocality) {
  Scene scene = loaded_from_cpu_5(array_host(2, FakeWorkqueue::Unbound));
  scene.load("nvme1", "5");
  const Plan plan = scene.plan();
  ASSERT_THAT(plan.changes, Not(IsEmpty()));
  for (const Change& change : plan.changes) {
    EXPECT_THAT(describe(change), testing::MatchesRegex("nvme0-1 .*; locality 0% before, 100% expected after"));
  }
}

TEST(LogLine, OfAHandBackSaysWhy) {
  const auto flows_handed_back = [](const auto& change_something) {
    Scene scene = loaded_from_cpu_5(array_host(1, FakeWorkqueue::Unbound));
    scene.apply();
    change_something(scene);
    for (const Change& change : scene.plan().changes) {
      if (change.setting.kind == SettingKind::RfsFlows && change.reason == Reason::HandBack) return describe(change);
    }
    return std::string{};
  };
  EXPECT_THAT(flows_handed_back([](Scene& scene) { scene.policy.network = NetworkUse::Off; }),
              ContainsRegex("^nvme0 .*because the policy says network: off"));
  EXPECT_THAT(flows_handed_back([](Scene& scene) { scene.activity.nic_bytes["eth0"] *= 10; }),
              HasSubstr("because the NIC now mostly carries other traffic"));
  EXPECT_THAT(flows_handed_back([](Scene& scene) { scene.snapshot.controllers.clear(); }),
              HasSubstr("because no NVMe-TCP controller uses it any more"));
}

TEST(PolicyWarnings, NameWhatHasNoEffectOnThisHost) {
  const auto warnings_of = [](const std::string& policy) {
    const Scene scene{FakeHost::standard(), policy};
    std::string text;
    for (const Error& warning : policy_warnings(scene.policy, scene.snapshot)) text += warning.message() + '\n';
    return text;
  };
  EXPECT_THAT(warnings_of("rules: [{match: {name: nvme0n1}, strategy: ignore}]"),
              ContainsRegex("^rule 1.*path: /dev/nvme0n1\n"));
  EXPECT_THAT(warnings_of("rules: [{match: {serial: 'TYPO*'}, strategy: ignore}]"), HasSubstr("serial 'typo*'"));
  EXPECT_THAT(warnings_of("rules: [{match: {name: nvme0}, cpus: 64-71}]"), ContainsRegex("names 64-71.*it has 0-7"));
  EXPECT_THAT(warnings_of("exclude_cpus: 6-9"), HasSubstr("exclude_cpus names 8-9"));
  EXPECT_THAT(warnings_of("rules: [{match: {name: 'nvme*'}, cpus: 1}, {match: {name: nvme0}, cpus: 2}]"),
              ContainsRegex("^rule 2.*an earlier rule"));
  EXPECT_EQ(warnings_of("exclude_cpus: 0\nrules: [{match: {serial: 'S*'}, cpus: 4-7}]"), "");
}

}  // namespace
}  // namespace nvmebalance
