#include <nlohmann/json.hpp>

#include "report/metrics.hpp"
#include "report/scene.hpp"
#include "report/status.hpp"
#include "report/status_view.hpp"

namespace nvmebalance {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Two drives that CPU 5 loads, each with a vector on CPU 4.
class Harms : public testing::Test {
 protected:
  Harms() {
    for (unsigned drive = 0; drive < 2; ++drive) {
      scene.add_drive();
      scene.add_queue(34 + drive, 4, 4, Reason::KernelManaged);
      scene.plan.controllers[drive].now = scene.plan.controllers[drive].planned;
    }
    judge(Verdict::NeedsOperator);
  }

  void judge(Verdict verdict) {
    scene.plan.verdict = verdict;
    for (ControllerPlan& plan : scene.plan.controllers) plan.verdict = verdict;
  }
  static std::string unwrapped(std::string text) {
    std::ranges::replace(text, '\n', ' ');
    return text;
  }
  std::string answer(bool is_root) const { return to_status_json(scene.report(), {{}, {}}, {true, is_root}); }
  std::string screen(bool is_root = true) const {
    return unwrapped(to_screen(parse_status(answer(is_root)).value(), {}));
  }
  std::string table(Rows rows = Rows::Folded) const { return unwrapped(to_table(scene.report(), rows)); }
  nlohmann::json json() const { return nlohmann::json::parse(to_json(scene.report())); }

  Scene scene;
};

TEST_F(Harms, NameOverloadedCpusWhoPilesOntoThemAndWhereThereIsRoom) {
  scene.plan.overloaded = {{CpuId{0}, 1, 0.7, {"nvme0", "nvme1"}}, {CpuId{4}, 0.98, 0.7, {"nvme1", "nvme0"}}};
  scene.plan.has_room = cpus("1-3,5-7");
  for (const std::string& text : {table(), screen()}) {
    EXPECT_THAT(text, AllOf(HasSubstr("The I/O of nvme0-1 finishes on overloaded CPUs 0,4."),
                            HasSubstr("overloaded  CPUs 0,4: 98-100% busy, 70% finishing the I/O of nvme0-1"),
                            HasSubstr("has room    CPUs 1-3,5-7")));
  }
  const auto host = json()["host"];
  EXPECT_EQ(host["overloaded_cpus"], "0,4");
  EXPECT_EQ(host["cpus_with_room"], "1-3,5-7");
  EXPECT_EQ(host["overload"][1].dump(), R"({"busy":0.98,"controllers":["nvme1","nvme0"],"cpu":4,"finishing":0.7})");
  EXPECT_THAT(to_metrics(scene.report(), {}),
              AllOf(HasSubstr("\nnvmebalance_overloaded_cpus 2\n"), HasSubstr("\nnvmebalance_cpus_with_room 6\n")));
}

TEST_F(Harms, BlameNoOtherWorkWhereOurOwnMayFillTheCpu) {
  scene.plan.overloaded = {{CpuId{4}, 1, 0.31, {"nvme0"}}};
  EXPECT_THAT(table(), AllOf(HasSubstr("overloaded"), Not(HasSubstr("other work"))));
}

TEST_F(Harms, OpenTheHeadlineIfNothingCanBeSet) {
  judge(Verdict::Optimal);
  scene.plan.overloaded = {{CpuId{4}, 1, 0.1, {"nvme0"}}};
  for (const std::string& text : {table(), screen()}) {
    EXPECT_THAT(text, StartsWith("The I/O of nvme0 finishes on overloaded CPU 4, busy mostly with other work."));
    EXPECT_THAT(text, HasSubstr("has room    no CPU"));
  }
}

TEST_F(Harms, NameAnotherCacheOnTheSameNode) {
  scene.plan.controllers[0].now.cache = 0;
  scene.plan.controllers[0].planned.cache = scene.plan.controllers[1].now.cache = 1;
  const auto in_headline = HasSubstr("Of the I/O of nvme0, 0% finishes in its submitter's last-level cache.");
  EXPECT_THAT(table(Rows::All), AllOf(in_headline, HasSubstr("cache       0% now, 100% after")));
  EXPECT_THAT(screen(), AllOf(in_headline, testing::ContainsRegex("cache +data nvme0 .* 0% +\\? nvme1 ")));
  EXPECT_EQ(json()["controllers"][0]["locality"]["cache"], 0.0);
  EXPECT_THAT(to_metrics(scene.report(), {}), HasSubstr("nvmebalance_cache_locality_ratio{controller=\"nvme0\"} 0\n"));

  judge(Verdict::Optimal);
  EXPECT_THAT(table(), StartsWith("Optimal: both controllers need no change. ")) << "it is the best that can be had";
}

TEST_F(Harms, NameIsolatedAndExcludedCpus) {
  EXPECT_EQ(json()["harms"].dump(), "[]");
  scene.policy.exclude_cpus = cpus("4");
  EXPECT_THAT(table(), HasSubstr("The I/O of nvme0-1 finishes on excluded CPU 4."));
  scene.snapshot.processors.isolated = cpus("4");
  EXPECT_THAT(table(), HasSubstr("The I/O of nvme0-1 finishes on isolated CPU 4."));
  for (ControllerPlan& plan : scene.plan.controllers) plan.submitters = cpus("4");
  EXPECT_EQ(json()["harms"].dump(), "[]") << "that CPU finishes only its own I/O";
}

TEST_F(Harms, NameTheUnitThatWorkRunsOutsideOfOnlyToRoot) {
  scene.activity.controllers["nvme0"] = {.source = ActivitySource::Bpf,
                                         .submitted = {{CpuId{5}, 1000}},
                                         .units = {{"vm\x1b.scope", {{{CpuId{5}, 900}}, cpus("5-6")}}}};
  EXPECT_THAT(table(), AllOf(HasSubstr("The I/O of nvme0 finishes on CPU 4, outside the CPUs of vm\\x1b.scope."),
                             HasSubstr("unit        vm\\x1b.scope 90% (confined to CPUs 5-6)")));
  EXPECT_EQ(json()["controllers"][0]["submitters"]["units"].dump(),
            R"([{"confined_to":"5-6","cpus":"5","drives_by_node":null,"memory_by_node":null,"name":"vm\u001b.scope",)"
            R"("pod":null,"runs_by_node":null,"share":0.9}])");
  EXPECT_THAT(screen(false), HasSubstr("outside the CPUs of the unit that submits it."));
  EXPECT_THAT(answer(false) + to_metrics(scene.report(), {}), Not(HasSubstr(".scope")));
}

TEST_F(Harms, VolumesFoldInTheTableAndAreWholeInJson) {
  std::vector<Volume>& volumes = scene.snapshot.volumes.all;
  volumes = {{"nvme0n1", "nvme0n1", {}, {"nvme0"}},
             {"md0", "md0", {}, {"nvme0", "nvme1"}, true},
             {"vg-a", "dm-0", {"/a\n", "/b", "/c", "/d", "/e"}, {"nvme0", "nvme1"}}};
  for (const std::string& text : {table(), screen()}) {
    EXPECT_THAT(text, AllOf(HasSubstr("Volumes   vg-a on /a\\x0a, /b, /c and 2 more: nvme0-1 "), Not(HasSubstr("md0")),
                            Not(HasSubstr("nvme0n1"))));
  }
  EXPECT_THAT(table(Rows::All), HasSubstr("/d, /e: nvme0-1   nvme0n1: nvme0 "));
  EXPECT_EQ(json()["volumes"][1], nlohmann::json::parse(R"({"name": "vg-a", "device": "dm-0", "nodes": [],
      "mounts": ["/a\n", "/b", "/c", "/d", "/e"], "controllers": ["nvme0", "nvme1"]})"));
  volumes.insert(volumes.end(), 2000, Volume{volumes.back()});
  EXPECT_THAT(table(), HasSubstr("and 1995 more"));
}

TEST_F(Harms, AreNotNeededInTheAnswerOfAnOlderDaemon) {
  auto older = nlohmann::json::parse(answer(true));
  for (const char* field : {"harms", "volumes"}) older.erase(field);
  for (const char* field : {"overload", "cpus_with_room"}) older["host"].erase(field);
  for (const char* field : {"cache", "data"}) older["controllers"][0]["locality"].erase(field);
  older["controllers"][0]["submitters"].erase("units");
  EXPECT_EQ(unwrapped(to_screen(parse_status(older.dump()).value(), {})), screen());
}

}  // namespace
}  // namespace nvmebalance
