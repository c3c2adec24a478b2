#include "trial/comparison.hpp"

#include <algorithm>
#include <cmath>

namespace nvmebalance {
namespace {

constexpr std::size_t fewest_pairs = 10;
// Smaller differences are ignored: under a rate-limited load, even our own timing error would be significant.
constexpr double least_difference = 0.01;

double figure_of(const Block& block, Direction direction, Figure figure) {
  const bool reads = direction == Direction::Reads;
  const Flow& flow = reads ? block.throughput.reads : block.throughput.writes;
  switch (figure) {
    case Figure::Iops: return flow.requests;
    case Figure::Bytes: return flow.bytes;
    case Figure::MeanLatency: return flow.latency();
    case Figure::TailLatency: return (reads ? block.read_p99 : block.write_p99).value_or(0);
  }
  return 0;
}

// In logarithms, so that a pair counts the same whatever the load was just then.
struct Series {
  Direction direction{};
  Figure figure{};
  double sum_of_originals = 0;
  std::vector<double> differences;
};

Series series_of(std::span<const BlockPair> pairs, Direction direction, Figure figure) {
  Series series{direction, figure};
  for (const BlockPair& pair : pairs) {
    const double original = figure_of(pair.original, direction, figure);
    const double ours = figure_of(pair.ours, direction, figure);
    if (original <= 0 || ours <= 0) continue;
    series.sum_of_originals += std::log(original);
    series.differences.push_back(std::log(ours / original));
  }
  return series;
}

Finding finding_of(const Series& series, double confidence) {
  const Estimate logarithm = estimate_mean(series.differences, confidence);
  const Estimate change{std::expm1(logarithm.mean), std::expm1(logarithm.low), std::expm1(logarithm.high)};
  const double original = std::exp(series.sum_of_originals / static_cast<double>(series.differences.size()));
  Finding finding{series.direction, series.figure, original, original * (1 + change.mean), change};
  if ((change.low > 0 || change.high < 0) && std::abs(change.mean) >= least_difference) {
    const bool more_is_better = series.figure == Figure::Iops || series.figure == Figure::Bytes;
    finding.judgement = (change.mean > 0) == more_is_better ? Judgement::Better : Judgement::Worse;
  }
  return finding;
}

}  // namespace

std::string_view name_of(Direction direction) { return direction == Direction::Reads ? "reads" : "writes"; }

std::string_view name_of(Figure figure) {
  switch (figure) {
    case Figure::Iops: return "iops";
    case Figure::Bytes: return "bytes_per_second";
    case Figure::MeanLatency: return "mean_latency_seconds";
    case Figure::TailLatency: return "tail_latency_seconds";
  }
  return {};
}

std::string_view name_of(Judgement judgement) {
  switch (judgement) {
    case Judgement::NoDifference: return "no-measurable-difference";
    case Judgement::Better: return "better";
    case Judgement::Worse: return "worse";
  }
  return {};
}

Comparison compare_placements(std::span<const BlockPair> pairs) {
  std::vector<Series> all;
  for (const Direction direction : {Direction::Reads, Direction::Writes}) {
    for (const Figure figure : all_figures) {
      Series series = series_of(pairs, direction, figure);
      if (series.differences.size() >= fewest_pairs) all.push_back(std::move(series));
    }
  }

  Comparison comparison;
  for (const Series& series : all) {
    // Bonferroni's rule: each figure is one more chance of a fluke.
    const double confidence = 1 - (1 - trial_confidence) / static_cast<double>(all.size());
    const Finding& finding = comparison.findings.emplace_back(finding_of(series, confidence));
    comparison.judgement = std::max(comparison.judgement, finding.judgement);
  }
  return comparison;
}

}  // namespace nvmebalance
