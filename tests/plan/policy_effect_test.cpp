#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

// Two drives on node 0 whose vectors are both on CPU 2, loaded from CPU 5.
Scene loaded_pair(std::string_view yaml) {
  FakeHost host;
  FakeDrive drive = shared_vector();
  drive.node = 0;
  drive.queues[0].affinity = "2";
  host.add_drive(drive);
  drive.model = "Other";
  host.add_drive(drive);
  Scene scene{host, yaml};
  scene.load("nvme0", "5");
  scene.load("nvme1", "5");
  return scene;
}

std::vector<std::string> planned_cpus(const Plan& plan) {
  return {plan.controllers[0].queues.back().planned.list(), plan.controllers[1].queues.back().planned.list()};
}

TEST(PolicyEffect, OfEachStrategyAndKindOfRule) {
  const struct {
    const char *yaml, *first, *second;
  } cases[] = {
      {"strategy: submitters", "5", "5"},
      {"strategy: device", "2", "2"},
      {"strategy: spread", "4", "2"},
      {"strategy: ignore", "2", "2"},
      {"exclude_cpus: 4-6", "7", "7"},
      {"rules: [{match: {name: nvme1}, cpus: 7}]", "5", "7"},
      {"rules: [{match: {serial: S0}, strategy: ignore}]", "2", "5"},
      {"rules: [{match: {model: 'Oth*'}, strategy: device}]", "5", "2"},
      {"rules: [{match: {transport: tcp}, cpus: 7}]", "5", "5"},
      {"rules: [{match: {name: nvme0}, cpus: 6}, {match: {transport: pcie}, cpus: 7}]", "6", "7"},
      {"{strategy: device, rules: [{match: {address: '0000:82:*'}, node: 1}]}", "2", "5"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT(planned_cpus(loaded_pair(each.yaml).plan()), ElementsAre(each.first, each.second)) << each.yaml;
  }
}

TEST(PolicyEffect, OfARuleOnTheNqn) {
  Scene scene{with_tcp(FakeWorkqueue::Unbound), "rules: [{match: {nqn: '*:stor*'}, cpus: 6-7}]"};
  EXPECT_THAT(targets(scene.plan(), SettingKind::WorkqueueCpus), ElementsAre("6-7"));
}

TEST(PolicyEffect, OfTheDeviceStrategyReachesOutsideAQueue) {
  Scene scene{with_drive({.queues = {{"0-3", "1"}, {"4-7", "4"}}}), "strategy: device"};
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("5", Reason::DeviceNode)));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(PolicyEffect, OfObserveModeIsToWriteNothingMore) {
  Scene scene = loaded_pair("");
  scene.apply();
  scene.policy.mode = Mode::Observe;
  scene.load("nvme0", "1");
  const Plan plan = scene.plan();
  EXPECT_THAT(plan.changes, IsEmpty());
  EXPECT_THAT(plan.withheld, ElementsAre(Sets("1", Reason::FollowSubmitters)));
  EXPECT_EQ(plan.verdict, Verdict::Fixable);
}

TEST(PolicyEffect, OfIgnoringAControllerIsToHandItBack) {
  Scene scene = loaded_pair("");
  scene.apply();
  scene.policy.strategy = Strategy::Ignore;
  EXPECT_THAT(scene.apply().changes, ElementsAre(Sets("2", Reason::HandBack), Sets("2", Reason::HandBack)));
  EXPECT_THAT(scene.plan().changes, IsEmpty());
}

TEST(PolicyEffect, OfTakeoverIsToOverrideOtherPeoplesTuning) {
  Scene scene = loaded_pair("");
  scene.history.journal.yielded.emplace(scene.plan().changes.at(0).setting, 0);
  EXPECT_THAT(planned_cpus(scene.plan()), ElementsAre("2", "5"));
  EXPECT_EQ(advice_on(scene.plan(), "yielded").controller, "nvme0");
  scene.policy.takeover = true;
  EXPECT_THAT(planned_cpus(scene.plan()), ElementsAre("5", "5"));
}

TEST(PolicyEffect, OfARuleThatCannotBeMetIsAdvice) {
  const Plan plan = loaded_pair("rules: [{match: {name: nvme0}, cpus: 64}, {match: {name: nvme1}, node: 7}]").plan();
  EXPECT_THAT(planned_cpus(plan), ElementsAre("2", "5"));
  EXPECT_EQ(advice_on(plan, "no-allowed-cpu").controller, "nvme0");
  EXPECT_EQ(advice_on(plan, "no-such-node").controller, "nvme1");
}

}  // namespace
}  // namespace nvmebalance
