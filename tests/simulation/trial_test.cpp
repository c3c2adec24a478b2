#include <fmt/format.h>
#include <gmock/gmock.h>

#include "simulation/dice.hpp"
#include "trial/comparison.hpp"

namespace nvmebalance {
namespace {

// A load that drifts by 2% from block to block, with 3% of noise on each figure and 6% on the tails.
// Our placement multiplies its latency by `factor`.
std::vector<BlockPair> noisy_trial(Dice& dice, double factor) {
  double level = 1;
  const auto block = [&](double slowness) {
    level *= dice.noise(0.02);
    const auto flow = [&](double rate) {
      const double requests = rate * level / slowness * dice.noise(0.03);
      return Flow{requests, 4096 * requests * dice.noise(0.01), requests * 100e-6 * slowness * dice.noise(0.03)};
    };
    return Block{{flow(70'000), flow(30'000)}, 1e-3 * slowness * dice.noise(0.06), 2e-3 * slowness * dice.noise(0.06)};
  };
  std::vector<BlockPair> pairs(pairs_in_a_trial);
  for (BlockPair& pair : pairs) {
    const bool ours_first = dice.chance(0.5);
    for (const bool ours : {ours_first, !ours_first}) (ours ? pair.ours : pair.original) = block(ours ? factor : 1);
  }
  return pairs;
}

double share_judged(Judgement judgement, double factor, int runs) {
  Dice dice{1};
  int count = 0;
  for (int run = 0; run < runs; ++run)
    count += compare_placements(noisy_trial(dice, factor)).judgement == judgement ? 1 : 0;
  fmt::print("latency times {}: {} in {} of {} runs\n", factor, name_of(judgement), count, runs);
  return static_cast<double>(count) / runs;
}

TEST(TrialStatistics, FindATrueFivePerCent) {
  EXPECT_GE(share_judged(Judgement::Better, 0.95, 200), 0.95);
  EXPECT_GE(share_judged(Judgement::Worse, 1.05, 200), 0.95);
}

TEST(TrialStatistics, SeldomClaimADifferenceThatIsNotThere) {
  EXPECT_GE(share_judged(Judgement::NoDifference, 1, 2000), 0.95);
}

TEST(TrialStatistics, OneWorseFigureOutweighsTheBetterOnes) {
  Dice dice{1};
  std::vector<BlockPair> pairs = noisy_trial(dice, 0.8);
  for (BlockPair& pair : pairs) *pair.ours.write_p99 *= 2;
  EXPECT_EQ(compare_placements(pairs).judgement, Judgement::Worse);
}

TEST(TrialStatistics, LeaveOutWhatWasNotMeasured) {
  Dice dice{1};
  std::vector<BlockPair> pairs = noisy_trial(dice, 1);
  for (BlockPair& pair : pairs) pair.ours = {{.reads = pair.ours.throughput.reads}};
  EXPECT_EQ(compare_placements(pairs).findings.size(), 3);
  EXPECT_THAT(compare_placements(std::span{pairs}.first(5)).findings, testing::IsEmpty());
}

TEST(TrialStatistics, IntervalsAgreeWithTheTablesOfStudentsT) {
  // The standard error is 1 for the first, and 1/3 for the second.
  EXPECT_NEAR(estimate_mean(std::array{-1.0, 1.0}, 0.95).high, 12.706, 0.01);
  EXPECT_NEAR(estimate_mean(std::array{-1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0, -1.0, 1.0}, 0.99).high, 3.250 / 3,
              0.002);
}

}  // namespace
}  // namespace nvmebalance
