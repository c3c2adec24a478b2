#include <fmt/ranges.h>

#include "policy/helpers.hpp"
#include "volumes/hosts.hpp"

namespace nvmebalance {
namespace {

std::string rule_on(std::string_view path) { return fmt::format("rules: [{{match: {{path: '{}'}}}}]", path); }

TEST(PathRule, MatchesTheControllersBehindThePath) {
  const Snapshot snapshot = read_snapshot(stacked_host().root());
  const std::pair<const char*, const char*> cases[] = {
      {"/srv/db", "nvme0 nvme1"},
      {"//srv/./db/", "nvme0 nvme1"},
      {"/srv/db/base/1", "nvme0 nvme1"},
      {"/srv/db/tmp/file", ""},
      {"/srv/database", "nvme2"},
      {"/srv/DB", "nvme2"},
      {"/", "nvme2"},
      {"/srv/*", "nvme0 nvme1"},
      {"/*", "nvme2"},
      {"/mnt/*", ""},
      {"/dev/md0", "nvme0 nvme1"},
      {"/dev/dm-0", "nvme0 nvme1"},
      {"/dev/mapper/my--group-data", "nvme0 nvme1"},
      {"/dev/my-group/*", "nvme0 nvme1"},
      {"/dev/nvme1", "nvme1"},
      {"/dev/nvme1n1", "nvme1"},
      {"/dev/nvme1n1p1", "nvme1"},
      {"/dev/sda", ""},
  };
  for (const auto& [path, wanted] : cases) {
    const Policy policy = parsed(rule_on(path));
    EXPECT_EQ(parsed(to_yaml(policy)), policy) << path;
    std::vector<std::string> names;
    for (const Controller& controller : snapshot.controllers) {
      if (policy.rule_for(controller, snapshot.volumes) != nullptr) names.push_back(controller.name);
    }
    EXPECT_EQ(fmt::to_string(fmt::join(names, " ")), wanted) << path;
  }
}

TEST(PathRule, GoesWithOtherKeysAndReachesThePlan) {
  const Plan plan = Scene{stacked_host(), "rules: [{match: {path: /srv/db, serial: S1}, strategy: ignore}]"}.plan();
  EXPECT_EQ(plan.controllers.at(0).strategy, Strategy::Submitters);
  EXPECT_EQ(plan.controllers.at(1).strategy, Strategy::Ignore);
}

TEST(PathRule, RefusesWhatItCouldOnlyMisread) {
  EXPECT_EQ(refusal(rule_on("srv/db")), "p.yaml:1: path: 'srv/db' is not an absolute path");
  EXPECT_THAT(refusal(rule_on("/srv/../db")), HasSubstr("has '..' in it"));
  EXPECT_THAT(refusal(rule_on("/dev/disk/by-id/x")), HasSubstr("cannot see udev's links in /dev/disk/"));
}

}  // namespace
}  // namespace nvmebalance
