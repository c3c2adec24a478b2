#include "plan/random_scene.hpp"
#include "plan/solver.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned seeds = 150;

// Plans and applies twice on each machine, with another load in between.
void for_random_plans(bool with_rules, const auto& check) {
  std::size_t changes = 0;
  for (unsigned seed = 0; seed < seeds && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    RandomScene maker{seed};
    Scene scene = maker.make();
    if (with_rules) maker.add_rules(scene);
    for (int round = 0; round < 2; ++round) {
      maker.shuffle_load(scene);
      const Scene before = scene;
      const Plan plan = scene.apply();
      changes += plan.changes.size();
      check(before, plan, scene);
    }
  }
  EXPECT_GT(changes, seeds);
}

// The cost, worked out request by request from where each vector is.
double cost_of(const Scene& scene, const Distances& distances) {
  std::map<CpuId, double> load;
  double cost = 0;
  for (const Controller& controller : scene.snapshot.controllers) {
    for (const auto& [qid, seen] : scene.activity.controllers.at(controller.name).queues) {
      const Vector& vector = *controller.queues[number(qid)].vector;
      const CpuSet mask = scene.snapshot.settings.at(*vector.affinity).cpus() & scene.snapshot.processors.online;
      for (const auto& [cpu, share] : evenly(vector.effective.empty() ? mask : vector.effective)) {
        for (const auto& [from, rate] : seen.submitted) cost += share * rate * distances.between(from, cpu);
        cost += share * total(seen.submitted) * load[cpu] / rate_per_unit_of_congestion;
        load[cpu] += share * total(seen.submitted);
      }
    }
  }
  return cost;
}

TEST(AnyPlan, TargetsNoCpuThatIsOfflineIsolatedOrExcluded) {
  for_random_plans(true, [](const Scene& before, const Plan& plan, const Scene&) {
    const Processors& processors = before.snapshot.processors;
    for (const Change& change : plan.changes) {
      CpuSet allowed = processors.online - processors.isolated - before.policy.exclude_cpus;
      const auto& controller = *std::ranges::find(before.snapshot.controllers, change.controller, &Controller::name);
      if (const Rule* rule = before.policy.rule_for(controller, {}); rule && rule->cpus) allowed &= *rule->cpus;
      EXPECT_THAT(change.to, Within(allowed.list())) << testing::PrintToString(change);
    }
  });
}

TEST(AnyPlan, LeavesNothingToChange) {
  for_random_plans(true,
                   [](const Scene&, const Plan&, const Scene& after) { EXPECT_THAT(after.plan().changes, IsEmpty()); });
}

TEST(AnyPlan, HasNoMoveThatRaisesTheCostButForCorrectionsAndOverload) {
  for_random_plans(false, [](const Scene& before, const Plan& plan, const Scene& after) {
    const Distances distances{before.snapshot.processors};
    const double with_all = cost_of(after, distances);
    bool corrects = false;
    int checked = 0;
    for (const Change& change : plan.changes) {
      if (change.reason == Reason::OutsideQueue || change.reason == Reason::CpuNotAllowed ||
          change.reason == Reason::Overloaded) {
        corrects = true;
      } else if (change.reason == Reason::FollowSubmitters || ++checked <= 2) {
        Scene without = before;
        for (const Change& other : plan.changes) {
          if (&other != &change) without.write(other);
        }
        EXPECT_LE(with_all, cost_of(without, distances) * (1 + 1e-9)) << testing::PrintToString(change);
      }
    }
    EXPECT_TRUE(corrects || with_all <= cost_of(before, distances) * (1 + 1e-9));
  });
}

TEST(AnyPlan, KeepsEachMovableVectorInsideItsQueueWhereNoCpuOfThatIsBarred) {
  for_random_plans(false, [](const Scene&, const Plan&, const Scene& after) {
    const Processors& processors = after.snapshot.processors;
    for (const Controller& controller : after.snapshot.controllers) {
      for (const Queue& queue : controller.queues) {
        const CpuSet own = queue.cpus & processors.online;
        if (own.empty() || own.intersects(processors.isolated | after.policy.exclude_cpus)) continue;
        const CpuSet mask = after.snapshot.settings.at(*queue.vector->affinity).cpus() & processors.online;
        EXPECT_THAT(mask.list(), Within(own.list())) << controller.name << " q" << number(queue.id);
      }
    }
  });
}

}  // namespace
}  // namespace nvmebalance
