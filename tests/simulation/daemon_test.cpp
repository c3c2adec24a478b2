#include "simulation/hosts.hpp"
#include "simulation/simulator.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

double share(double part, double whole) { return part / whole; }

TEST(Simulation, TheGuardUndoesHarmAndLittleElse) {
  if (NVMEBALANCE_SANITIZED) GTEST_SKIP() << "it takes minutes under the sanitizers, which see the shorter runs";
  Statistics statistics;
  Simulator{simulated_host(8, 2, 4), 1, statistics}.run(6h);
  Simulator{simulated_host(96, 4, 4), 2, statistics}.run(6h);
  Simulator{simulated_host(1024, 16, 4), 3, statistics}.run(2h);
  fmt::print("harmful moves undone: {} of {}; others undone: {} of {}; gain taken {:.1f}% of the time\n",
             statistics.harmful_undone, statistics.harmful_moves, statistics.harmless_undone, statistics.harmless_moves,
             100 * share(statistics.seconds_gaining, statistics.seconds_that_could_gain));

  ASSERT_GE(statistics.harmful_moves, 150);
  EXPECT_GE(share(statistics.harmful_undone, statistics.harmful_moves), 0.95);
  EXPECT_LE(share(statistics.harmless_undone, statistics.harmless_moves), 0.02);
  EXPECT_GE(share(statistics.seconds_gaining, statistics.seconds_that_could_gain), 0.95);
}

TEST(Simulation, WithoutTheGuardNothingIsUndone) {
  Statistics statistics;
  Simulator simulator{simulated_host(8, 2, 4), 1, statistics};
  simulator.engine().set_policy({.guard = false});
  simulator.run(30min);
  EXPECT_GT(statistics.harmful_moves, 0);
  EXPECT_EQ(statistics.harmful_undone + statistics.harmless_undone, 0);
}

TEST(Simulation, TheObserverIsMostlyDetached) {
  Statistics statistics;
  Simulator{simulated_host(8, 2, 1), 4, statistics}.run(1h);
  EXPECT_GT(statistics.harmless_moves, 0);
  EXPECT_LE(share(statistics.seconds_in_short_samples, statistics.seconds), 0.1);
  EXPECT_LE(share(statistics.seconds_in_full_samples, statistics.seconds), 0.06);
}

std::map<SettingId, std::string> values_of(const Snapshot& snapshot) {
  std::map<SettingId, std::string> values;
  for (const auto& [id, setting] : snapshot.settings) values[id] = setting.value;
  return values;
}

// Within `time` all of the controller's work is on its submitters' node, and it stays for 5 min without a write.
// The exception is when irqbalance piles another drive's vector on top of it.
void expect_to_settle(Simulator& simulator, const Statistics& statistics, Duration time) {
  EXPECT_FALSE(simulator.is_local(0));
  simulator.run(time);
  const unsigned writes = statistics.writes - statistics.escapes;
  for (int check = 0; check < 30; ++check) {
    ASSERT_TRUE(simulator.is_local(0)) << "after " << 10 * check << " s more";
    simulator.run(10s);
  }
  EXPECT_EQ(statistics.writes - statistics.escapes, writes);
}

TEST(Simulation, AnUnboundWorkerAndItsNicFollowTheLoadAndGoBack) {
  Statistics statistics;
  Simulator simulator{with_tcp(FakeWorkqueue::Unbound), 5, statistics};
  const auto original = values_of(simulator.machine().state());
  for (const char* submitters : {"5-6", "1", "7"}) {
    SCOPED_TRACE(submitters);
    simulator.load(0).hold_on(cpus(submitters));
    expect_to_settle(simulator, statistics, 5s);
  }
  std::set<SettingKind> kinds;
  for (const auto& [id, entry] : simulator.machine().journal().held) kinds.insert(id.kind);
  EXPECT_THAT(kinds,
              testing::IsSupersetOf({SettingKind::WorkqueueCpus, SettingKind::NicIrqAffinity, SettingKind::RfsFlows}));

  EXPECT_FALSE(simulator.stop().error);
  EXPECT_EQ(values_of(simulator.machine().state()), original);
  EXPECT_THAT(simulator.machine().journal().held, IsEmpty());
}

TEST(Simulation, ABanKeepsIrqbalanceOffOurVectorThroughItsRestartAndIsLifted) {
  Statistics statistics;
  Simulator simulator{simulated_host(8, 2, 2), 6, statistics};
  SimulatedMachine& machine = simulator.machine();
  simulator.engine().set_policy({.rules = {{.match = {.name = "nvme1"}, .strategy = Strategy::Ignore}}});
  machine.start_irqbalance("30");
  const auto original = values_of(machine.state());
  const SettingId ours = *machine.state().controllers[0].queues.back().vector->affinity;
  const SettingId bans = *machine.state().irqbalance.bans;
  simulator.load(0).hold_on(cpus("5"));
  expect_to_settle(simulator, statistics, 5s);
  // The drive that we ignore is still irqbalance's to move.
  std::set<CpuId> visited;
  for (int round = 0; round < 6; ++round) {
    simulator.run(10s);
    visited.insert(handler_of(machine.state().controllers[1]));
  }
  EXPECT_GT(visited.size(), 1);

  // The restart loses our ban, and irqbalance takes the vector before we have noticed.
  machine.start_irqbalance("30");
  for (Dice dice{1}; simulator.is_local(0);) machine.run_irqbalance(dice);
  expect_to_settle(simulator, statistics, 15s);

  EXPECT_FALSE(simulator.stop().error);
  EXPECT_EQ(values_of(machine.state()).at(ours), original.at(ours));
  EXPECT_EQ(values_of(machine.state()).at(bans), "30");
  EXPECT_THAT(machine.journal().held, IsEmpty());
}

}  // namespace
}  // namespace nvmebalance
