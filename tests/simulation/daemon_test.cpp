#include "simulation/simulator.hpp"

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

double share(double part, double whole) { return part / whole; }

TEST(Simulation, TheGuardUndoesHarmAndLittleElse) {
  if (NVMEBALANCE_SANITIZED) GTEST_SKIP() << "it takes minutes under the sanitizers, which see the shorter runs";
  Tally tally;
  Simulator{simulated_host(8, 2, 4), 1, tally}.run(6h);
  Simulator{simulated_host(96, 4, 4), 2, tally}.run(6h);
  Simulator{simulated_host(1024, 16, 4), 3, tally}.run(2h);
  fmt::print("harmful moves undone: {} of {}; others undone: {} of {}; gain taken {:.1f}% of the time\n",
             tally.harmful_undone, tally.harmful_moves, tally.harmless_undone, tally.harmless_moves,
             100 * share(tally.seconds_gaining, tally.seconds_that_could_gain));

  ASSERT_GE(tally.harmful_moves, 150);
  EXPECT_GE(share(tally.harmful_undone, tally.harmful_moves), 0.95);
  EXPECT_LE(share(tally.harmless_undone, tally.harmless_moves), 0.02);
  EXPECT_GE(share(tally.seconds_gaining, tally.seconds_that_could_gain), 0.95);
}

TEST(Simulation, WithoutTheGuardNothingIsUndone) {
  Tally tally;
  Simulator simulator{simulated_host(8, 2, 4), 1, tally};
  simulator.policy().guard = false;
  simulator.run(30min);
  EXPECT_GT(tally.harmful_moves, 0);
  EXPECT_EQ(tally.harmful_undone + tally.harmless_undone, 0);
}

TEST(Simulation, TheObserverIsMostlyDetached) {
  Tally tally;
  Simulator{simulated_host(8, 2, 1), 4, tally}.run(1h);
  EXPECT_GT(tally.harmless_moves, 0);
  EXPECT_LE(share(tally.seconds_glancing, tally.seconds), 0.1);
  EXPECT_LE(share(tally.seconds_looking, tally.seconds), 0.06);
}

}  // namespace
}  // namespace nvmebalance
