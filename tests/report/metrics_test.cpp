#include "report/metrics.hpp"

#include <regex>
#include <set>

#include "base/text.hpp"
#include "report/scene.hpp"

namespace nvmebalance {
namespace {

TEST(Metrics, GiveThePlanAndTheCounters) {
  const Scene scene = Scene::full();
  const Change change = scene.plan.changes[0];
  DaemonCounters counters{.passes = 7, .cpu_seconds = 0.25, .resident_bytes = 8'000'000};
  counters.count(std::vector<Outcome>{{change, Outcome::Status::Written},
                                      {change, Outcome::Status::Written},
                                      {change, Outcome::Status::Refused},
                                      {change, Outcome::Status::Failed}});
  const std::string text = to_metrics(scene.report(), counters);
  for (const char* line : {
           R"(nvmebalance_locality_ratio{controller="nvme0",part="overall"} 0)",
           R"(nvmebalance_locality_ratio{controller="nvme0",part="completion"} 1)",
           R"(nvmebalance_submitters_ratio{controller="nvme0",node="1"} 1)",
           R"(nvmebalance_verdict{controller="nvme0",verdict="fixable"} 1)",
           R"(nvmebalance_verdict{controller="0000:99:00.0",verdict="fixable"} 0)",
           R"(nvmebalance_node_info{controller="nvme0",physical="",effective="1",source="none",confidence="none"} 1)",
           R"(nvmebalance_advice{controller="nvme1",id="too-few-queues"} 1)",
           R"(nvmebalance_info{mode="enforce",observer="bpf"} 1)",
           R"(nvmebalance_changes_total{kind="irq-affinity",reason="follow-submitters"} 2)",
           "# TYPE nvmebalance_changes_total counter",
           "nvmebalance_withheld_changes 1",
           "nvmebalance_failures_total 1",
           "nvmebalance_passes_total 7",
           "nvmebalance_process_cpu_seconds_total 0.25",
           "nvmebalance_process_resident_memory_bytes 8000000",
       }) {
    EXPECT_THAT(split(text, "\n"), testing::Contains(line));
  }
  EXPECT_THAT(text, testing::Not(testing::HasSubstr(R"(ratio{controller="nvme1")"))) << "unknown is not 0";
}

TEST(Metrics, StayWellFormedWhateverADeviceIsCalled) {
  Scene scene = Scene::full();
  scene.snapshot.controllers[0].model = "\"\x1b[2J\n";
  scene.snapshot.controllers[0].name = "a\"} 1\nb\\\xff";
  scene.plan.advice.push_back(scene.plan.advice[0]);
  const std::regex sample{R"((nvmebalance_[a-z_]+(\{([a-z]+="([^"\\]|\\["\\])*",?)+\})?) [0-9.]+)"};
  const std::string text = to_metrics(scene.report(), {});
  std::set<std::string> series;
  for (const std::string_view line : split(text, "\n")) {
    if (line.starts_with("# ")) continue;
    std::cmatch match;
    ASSERT_TRUE(std::regex_match(line.begin(), line.end(), match, sample)) << line;
    EXPECT_TRUE(series.insert(match[1]).second) << line;
  }
  EXPECT_THAT(text, testing::HasSubstr(R"(controller="a\"} 1\\x0ab\\\\xff")"));
  EXPECT_THAT(text, testing::HasSubstr(R"(model="\"\\x1b[2J\\x0a")"));
}

}  // namespace
}  // namespace nvmebalance
