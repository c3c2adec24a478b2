#include "plan/scene.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

class Guarded : public testing::Test {
 protected:
  Guarded() { scene.history.pacing = Pacing::patient(); }

  // Half-second passes. `flow` gives what the drive does while its vector is on the load's node, or is not.
  void run(Duration length, const std::function<Flow(bool is_local)>& flow) {
    for (const Time end = scene.now + length; scene.now < end;) {
      scene.now += 500ms;
      const Flow done =
          flow(scene.snapshot.processors.node_of(handler()) == scene.snapshot.processors.node_of(cpus(from).front()));
      scene.load("nvme0", from, done.requests);
      scene.activity.seconds = 0.5;
      scene.activity.controllers["nvme0"].throughput.reads = done;
      learn_from_sample(scene.history, scene.snapshot, scene.activity, scene.plan(), scene.now);
      for (const Change& change : scene.apply().changes) written.push_back(change);
    }
  }

  static Flow flow_of(double rate, double microseconds, double bytes = 4096) {
    return {rate, rate * bytes, rate * microseconds / 1e6};
  }
  static Flow local_hurts(bool is_local) { return flow_of(10'000, is_local ? 120 : 100); }
  CpuId handler() const { return scene.snapshot.controllers[0].queues.back().vector->effective.front(); }

  Scene scene{with_drive(shared_vector())};
  std::string from = "5";
  std::vector<Change> written;
};

TEST_F(Guarded, AHarmfulMoveGoesBackToTheCpuThatFiredAndNotToTheWideMask) {
  run(1min, local_hurts);
  EXPECT_THAT(written, ElementsAre(Sets("5", Reason::FollowSubmitters), Sets("2", Reason::UndoHarm)));
  const Plan plan = scene.plan();
  EXPECT_EQ(plan.verdict, Verdict::NeedsOperator);
  EXPECT_EQ(plan.controllers[0].queues.back().reason, Reason::Guarded);
  EXPECT_THAT(advice_on(plan, "move-undone").text, HasSubstr("20% higher"));
}

TEST_F(Guarded, EachRetryWaitsTwiceAsLong) {
  run(4min, local_hurts);
  EXPECT_EQ(written.size(), 2);
  run(10min, local_hurts);
  EXPECT_EQ(written.size(), 4);
  run(2min, local_hurts);
  EXPECT_EQ(written.size(), 6);
}

TEST_F(Guarded, ALoadThatChangesWithTheMoveIsNoHarm) {
  const std::map<std::string, Flow> later_loads{{"more requests", flow_of(15'000, 130)},
                                                {"larger requests", flow_of(10'000, 200, 65536)},
                                                {"fewer requests", flow_of(3'000, 110)}};
  const Scene start = scene;
  for (const auto& [name, later] : later_loads) {
    scene = start;
    written.clear();
    run(20s, [&later = later](bool is_local) { return is_local ? later : flow_of(10'000, 100); });
    EXPECT_EQ(written.size(), 1) << name;
  }
}

TEST_F(Guarded, AMoveThatStarvesTheSubmitterIsUndoneThoughLatencyStays) {
  run(1min, [](bool is_local) { return flow_of(is_local ? 8'000 : 10'000, 100); });
  EXPECT_THAT(written, ElementsAre(Sets("5", Reason::FollowSubmitters), Sets("2", Reason::UndoHarm)));
  EXPECT_THAT(advice_on(scene.plan(), "move-undone").text, HasSubstr("20% fewer requests"));
}

TEST_F(Guarded, BurstsThatSaturateTheDriveHideNoStarvation) {
  unsigned sample = 0;
  run(20s, [&](bool is_local) {
    return is_local && ++sample % 4 == 0 ? flow_of(14'000, 170) : flow_of(is_local ? 8'000 : 10'000, 100);
  });
  EXPECT_EQ(handler(), CpuId{2});
}

TEST_F(Guarded, OneStallBeforeTheMoveHidesNoStarvation) {
  bool stalls = true;
  run(20s, [&](bool is_local) {
    return flow_of(std::exchange(stalls, false) ? 7'000 : is_local ? 8'000 : 10'000, 100);
  });
  EXPECT_EQ(handler(), CpuId{2});
}

TEST_F(Guarded, HarmThatDeepensAfterTheMoveIsNoFade) {
  unsigned sample = 0;
  run(20s, [&](bool is_local) { return flow_of(!is_local ? 10'000 : ++sample <= 5 ? 8'500 : 7'200, 100); });
  EXPECT_EQ(handler(), CpuId{2});
}

TEST_F(Guarded, ALoadThatFadesIsNoHarm) {
  const Scene start = scene;
  for (const double kept : {0.99, 0.97, 0.95, 0.9, 0.85}) {
    scene = start;
    written.clear();
    double rate = 100'000;
    run(20s, [&](bool) { return flow_of(rate *= kept, 100); });
    EXPECT_EQ(written.size(), 1) << kept;
  }
}

TEST_F(Guarded, ALoadThatDropsJustAtTheMoveGetsTheMoveBack) {
  run(30s, [&](bool) { return flow_of(written.empty() ? 10'000 : 8'000, 100); });
  EXPECT_EQ(handler(), CpuId{5});
  EXPECT_THAT(advice_ids(scene.plan()), Not(Contains("move-undone")));
}

TEST_F(Guarded, TheMoveIsMadeAgainIfUndoingItDidNotHelp) {
  run(30s, [&](bool) { return flow_of(10'000, written.empty() ? 100 : 150); });
  EXPECT_THAT(written, ElementsAre(Sets("5", Reason::FollowSubmitters), Sets("2", Reason::UndoHarm),
                                   Sets("5", Reason::FollowSubmitters)));
}

TEST_F(Guarded, HarmThatLeavesOnlyALightLoadIsStillUndone) {
  run(20s, [](bool is_local) { return is_local ? flow_of(200, 5000) : flow_of(2000, 500); });
  EXPECT_EQ(handler(), CpuId{2});
}

TEST_F(Guarded, ALoadTooLightToJudgeIsLeftAlone) {
  run(20s, [](bool is_local) { return flow_of(100, is_local ? 5000 : 1000); });
  EXPECT_EQ(written.size(), 1);
}

TEST_F(Guarded, ACorrectionOverridesIt) {
  run(20s, local_hurts);
  scene.policy.exclude_cpus = cpus("2");
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("5", Reason::CpuNotAllowed)));
}

TEST_F(Guarded, ItsVerdictEndsWhenTheLoadChangesNode) {
  run(20s, local_hurts);
  from = "1";
  run(6s, local_hurts);
  from = "6";
  run(3s, local_hurts);
  EXPECT_EQ(handler(), CpuId{6});
}

TEST_F(Guarded, ItsVerdictOutlastsABurstFromAnotherNode) {
  run(20s, local_hurts);
  from = "1";
  run(1s, local_hurts);
  from = "5";
  run(20s, local_hurts);
  EXPECT_EQ(written.size(), 2);
}

TEST_F(Guarded, AMoveThatWasHeldBackIsJudgedToo) {
  scene.policy.mode = Mode::Observe;
  run(10s, local_hurts);
  scene.now += 20s;  // unwatched
  scene.policy.mode = Mode::Enforce;
  run(20s, local_hurts);
  EXPECT_THAT(written, ElementsAre(Sets("5", Reason::FollowSubmitters), Sets("2", Reason::UndoHarm)));
}

TEST_F(Guarded, AnUndoThatHasToWaitIsNotForgotten) {
  run(3s, local_hurts);
  ASSERT_EQ(written.size(), 1);
  scene.policy.mode = Mode::Observe;
  run(20s, local_hurts);
  scene.policy.mode = Mode::Enforce;
  EXPECT_THAT(scene.plan().changes, ElementsAre(Sets("2", Reason::UndoHarm)));
}

}  // namespace
}  // namespace nvmebalance
