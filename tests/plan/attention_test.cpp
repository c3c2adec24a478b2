#include "plan/scene.hpp"
#include "plan/shift.hpp"

namespace nvmebalance {
namespace {

TEST(Dependence, OnlyWhereAnotherLoadCouldChangeThePlan) {
  const FakeMachine siblings{.nodes = {{"0,2"}, {"1,3"}}, .sibling_offset = 2};
  const struct {
    const char* name;
    FakeHost host;
    const char* policy;
    bool depends;
  } cases[] = {
      {"managed, a queue for each node", with_drive({.vectors = FakeVectors::Managed}), "", false},
      {"probably managed, so worth a try if its CPU is saturated", with_drive({}), "", true},
      {"probably managed, one core each", with_drive({.queues = {{"0,2"}, {"1,3"}}}, siblings), "", false},
      {"managed, with a thread", with_drive({.vectors = FakeVectors::Managed, .threaded = true}), "", true},
      {"managed, one queue", with_drive({.queues = {{"0-7"}}, .vectors = FakeVectors::Managed}), "", true},
      {"writable, several cores each", with_drive({.vectors = FakeVectors::Xen}), "", true},
      {"writable, one core each", with_drive({.queues = {{"0,2"}, {"1,3"}}, .vectors = FakeVectors::Xen}, siblings), "",
       false},
      {"a shared vector", with_drive(shared_vector()), "", true},
      {"ignored", with_drive(shared_vector()), "strategy: ignore", false},
      {"spread", with_drive({.vectors = FakeVectors::Xen}), "strategy: spread", false},
      {"spread, where completions may be remote", with_drive(shared_vector()), "strategy: spread", true},
      {"TCP", with_tcp(FakeWorkqueue::Bound), "", true},
  };
  for (const auto& c : cases) EXPECT_EQ(Scene(c.host, c.policy).plan().depends_on_load, c.depends) << c.name;
}

TEST(Dependence, OnOneNodeOnlyWhereThereIsALever) {
  const FakeMachine machine{.nodes = {{"0-7"}}};
  const auto drive = [&](FakeVectors vectors, unsigned rq_affinity) {
    return with_drive({.node = 0, .queues = {{"0-7"}}, .vectors = vectors, .rq_affinity = rq_affinity}, machine);
  };
  const struct {
    const char* name;
    FakeHost host;
    const char* policy;
    bool depends;
  } cases[] = {
      {"writable", drive(FakeVectors::Single, 1), "", true},
      {"managed", drive(FakeVectors::Managed, 1), "", false},
      {"managed, with completions to send home", drive(FakeVectors::Managed, 0), "", true},
      {"unbound", with_tcp(FakeWorkqueue::Unbound, {}, {.node = 0}, machine), "network: off", true},
      {"bound, with flows to steer", with_tcp(FakeWorkqueue::Bound, {}, {.node = 0}, machine), "", true},
      {"bound", with_tcp(FakeWorkqueue::Bound, {}, {.node = 0}, machine), "network: off", false},
  };
  for (const auto& c : cases) {
    Scene scene{c.host, c.policy};
    scene.group(&Cpu::l3, 4);
    EXPECT_EQ(scene.plan().depends_on_load, c.depends) << c.name;
  }
}

TEST(Shift, BetweenCachesCountsOnlyForALoadThatKeptToOne) {
  Scene scene{FakeHost{{.nodes = {{"0-15"}}}}};
  scene.group(&Cpu::l3, 8);
  scene.group(&Cpu::cluster, 4);
  const auto shifts = [&](const char* before, const char* after, double rate) {
    const auto activity = [&](const char* list, double seconds) {
      return Activity{.controllers = {{"nvme0", {.submitted = evenly(cpus(list), rate)}}}, .seconds = seconds};
    };
    return load_has_shifted(activity(before, 0.5), activity(after, 0.1), scene.snapshot.processors);
  };
  EXPECT_TRUE(shifts("1", "9", 30));
  EXPECT_TRUE(shifts("0-7", "8-15", 10'000));
  EXPECT_TRUE(shifts("1", "5", 10'000));
  EXPECT_FALSE(shifts("1", "2", 10'000));
  EXPECT_FALSE(shifts("1,5", "2", 10'000));
  EXPECT_FALSE(shifts("1,6,11", "14", 10'000));
}

TEST(Shift, IsToldFromChanceByAFewRequests) {
  const Scene scene{with_drive(shared_vector())};
  const auto activity = [](double node_0, double node_1, double seconds) {
    CpuRates rates;
    if (node_0 > 0) rates[CpuId{1}] = node_0;
    if (node_1 > 0) rates[CpuId{5}] = node_1;
    return Activity{.controllers = {{"nvme0", {.submitted = rates}}}, .seconds = seconds};
  };
  const struct {
    const char* name;
    Activity standing, glance;
    bool shifted;
  } cases[] = {
      {"steady", activity(0, 100, 1), activity(0, 130, 0.1), false},
      {"moved", activity(0, 30, 1), activity(20, 0, 0.1), true},
      {"begun", activity(0, 0, 1), activity(30, 0, 0.1), true},
      {"a stray request", activity(0, 0, 1), activity(10, 0, 0.1), false},
      {"stopped", activity(0, 100, 1), activity(0, 0, 0.1), false},
      {"an even split, by chance 7 to 3", activity(50, 50, 1), activity(70, 30, 0.1), false},
      {"an even split, now really 7 to 3", activity(5e3, 5e3, 1), activity(7e3, 3e3, 0.1), true},
      {"a change too small to matter", activity(5e5, 5e5, 1), activity(5.5e5, 4.5e5, 0.1), false},
  };
  for (const auto& c : cases)
    EXPECT_EQ(load_has_shifted(c.standing, c.glance, scene.snapshot.processors), c.shifted) << c.name;

  Activity shared{.controllers = {{"nvme0", {.wire_bytes = 1e6}}}, .nic_bytes = {{"eth0", 5e6}}};
  Activity alone = shared;
  alone.nic_bytes["eth0"] = 1e6;
  EXPECT_TRUE(load_has_shifted(shared, alone, scene.snapshot.processors));
}

}  // namespace
}  // namespace nvmebalance
