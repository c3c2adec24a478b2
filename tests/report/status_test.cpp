#include "report/status.hpp"

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <regex>
#include <sstream>

#include "report/scene.hpp"
#include "report/status_view.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

class Status : public testing::Test {
 protected:
  Status() {
    scene.plan.controllers[0].rate = 12'000;
    scene.plan.controllers[0].work_by_node = {{NodeId{0}, 1.0}};
    scene.activity.controllers["nvme0"] = {.source = ActivitySource::Bpf,
                                           .processes = {{"post\x1b[2Jgres", 90}, {"cp", 10}}};
    writes.push_back({Time{10s}, {scene.plan.changes[0]}});
    journal.yielded.emplace(scene.plan.changes[0].setting, 0);
  }

  std::string answer(bool with_processes = true) const {
    return to_status_json(scene.report(), {journal, writes, Time{25s}, WallTime{24h}}, {true, with_processes});
  }
  std::string shown(const Screen& screen = {}) const { return to_screen(parse_status(answer()).value(), screen); }

  Scene scene = Scene::full();
  JournalState journal;
  std::deque<PastWrite> writes;
};

TEST_F(Status, HasAllThatAPlanHasAndSaysWhatMovedWhenAndWhy) {
  const auto status = nlohmann::json::parse(answer());
  for (const auto& step : nlohmann::json::diff(nlohmann::json::parse(to_json(scene.report())), status))
    EXPECT_EQ(step["op"], "add") << step;
  EXPECT_EQ(status["moves"][0]["time"], "1970-01-01T23:59:45Z");
  EXPECT_EQ(status["moves"][0]["reason"], "follow-submitters");
  EXPECT_EQ(status["yielded"][0]["kind"], "irq-affinity");
}

TEST_F(Status, NamesProcessesOnlyIfAskedTo) {
  EXPECT_THAT(answer(true), HasSubstr("gres"));
  EXPECT_THAT(answer(false), testing::Not(HasSubstr("gres")));
}

TEST_F(Status, ShowsAMismatchSideBySideAndKeepsTextAsText) {
  const std::string text = shown();
  EXPECT_THAT(text, testing::ContainsRegex("nvme0 +12k +0% +\\. +100%! +100% +\\.!"));
  for (const char* piece :
       {"post\\x1b[2Jgres 90%, cp 10% on CPU 5", "15 s ago", "2 -> 5", "Left to whoever", "nvme connect"}) {
    EXPECT_THAT(text, HasSubstr(piece));
  }
  EXPECT_THAT(text, testing::Not(HasSubstr("\x1b")));
  EXPECT_THAT(shown({.colour = true}), HasSubstr("\x1b[31m"));
}

TEST_F(Status, FitsAnyWindowAndKeepsTheWorstControllerInView) {
  StatusView status = parse_status(answer()).value();
  status.nodes.clear();
  for (unsigned node = 0; node < 64; ++node) status.nodes.push_back(NodeId{node});
  status.controllers.insert(status.controllers.begin(), 200,
                            {.name = "fine", .cpus = "0-1023", .rate = 1e5, .locality = 1});
  status.controllers[200].submitters = {{NodeId{63}, 1.0}};

  for (const auto& [columns, rows] :
       {std::pair<std::size_t, std::size_t>{80, 24}, {200, 60}, {40, 12}, {10, 3}, {1, 1}}) {
    const std::string text =
        std::regex_replace(to_screen(status, {columns, rows, true}), std::regex{"\x1b\\[[0-9]+m"}, "");
    std::istringstream lines{text};
    for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), columns) << line;
    EXPECT_LE(std::ranges::count(text, '\n'), rows);
    if (columns >= 80) {
      EXPECT_THAT(text, testing::AllOf(testing::ContainsRegex("nvme0 +12k.*#\\.!"), HasSubstr(" 63"),
                                       HasSubstr(" controllers; +")));
    }
  }
}

TEST_F(Status, RefusesAnAnswerThatItCannotRead) {
  for (const char* text : {"", "[]", "{\"verdict\": 3}"}) EXPECT_FALSE(parse_status(text)) << text;
}

}  // namespace
}  // namespace nvmebalance
