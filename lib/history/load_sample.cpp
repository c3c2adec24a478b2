#include "history/load_sample.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace nvmebalance {
namespace {

constexpr double same_demand_within = 0.05;
constexpr double same_size_within = 0.05;
constexpr double same_mix_within = 0.1;
constexpr double same_submitters_within = 0.2;
constexpr double depth_factor_of_a_burst = 2;
constexpr std::size_t fewest_comparisons = 8;

double read_share(const LoadSample& sample) {
  return sample.throughput.reads.requests / sample.throughput.both().requests;
}

double rate_ratio(const LoadSample& before, const LoadSample& after) {
  return after.throughput.both().requests / before.throughput.both().requests;
}

double depth_ratio(const LoadSample& before, const LoadSample& after) {
  return after.throughput.both().in_flight / before.throughput.both().in_flight;
}

bool is_same_kind(const LoadSample& before, const LoadSample& after) {
  const double bytes = after.throughput.both().bytes / before.throughput.both().bytes;
  return std::abs(std::log(bytes / rate_ratio(before, after))) <= same_size_within &&
         std::abs(read_share(after) - read_share(before)) <= same_mix_within &&
         share_moved(before.submitters, after.submitters) <= same_submitters_within;
}

// A slower path leaves either the rate as it is (a paced load) or the depth (one that waits for its answers).
bool is_same_load(const LoadSample& before, const LoadSample& after) {
  const double rate = std::log(rate_ratio(before, after));
  const double depth = std::log(depth_ratio(before, after));
  if (std::min(rate, depth) > same_demand_within || std::max(rate, depth) < -same_demand_within) return false;
  return is_same_kind(before, after);
}

// Weighs both samples by the same mix of reads and writes, since their latencies may be an order of magnitude apart.
double latency_ratio(const LoadSample& before, const LoadSample& after) {
  const double reads = std::min(read_share(before), read_share(after));
  const double writes = 1 - std::max(read_share(before), read_share(after));
  const auto latency = [&](const Throughput& of) { return reads * of.reads.latency() + writes * of.writes.latency(); };
  const double earlier = latency(before.throughput);
  return earlier > 0 ? latency(after.throughput) / earlier : 1;
}

bool is_comparable_in_rate(const LoadSample& before, const LoadSample& after) {
  const double depth = depth_ratio(before, after);
  return is_same_kind(before, after) && std::max(depth, 1 / depth) < depth_factor_of_a_burst;
}

// Whether `one` looks like a burst beside `other`. On a saturated drive, a burst shows only as latency.
bool spikes_beside(const LoadSample& one, const LoadSample& other) {
  constexpr double spike = 1.6;
  return is_same_load(other, one) && one.throughput.both().latency() > spike * other.throughput.both().latency();
}

// Whether `one` looks like a stall beside `other`, as when another process took the submitter's CPU for a moment. Our
// own start can do that.
bool stalls_beside(const LoadSample& one, const LoadSample& other) {
  constexpr double stall = 1.2;
  return spikes_beside(one, other) || (is_comparable_in_rate(one, other) && rate_ratio(one, other) > stall);
}

std::vector<LoadSample> without_outliers(std::span<const LoadSample> samples, const auto& stands_out) {
  std::vector<LoadSample> kept{samples.begin(), samples.end()};
  std::erase_if(kept, [&](const LoadSample& one) {
    const auto others = std::ranges::count_if(samples, [&](const LoadSample& other) { return stands_out(one, other); });
    return 2 * others >= std::ssize(samples);
  });
  return kept;
}

// `ratio_of` gives the slowdown from an earlier sample to a later one, or nothing if the two are not comparable.
std::optional<Slowdown> compare(Slowdown::Of measure, std::span<const LoadSample> before,
                                std::span<const LoadSample> after, const auto& ratio_of) {
  std::vector<double> ratios;
  for (const LoadSample& earlier : before) {
    for (const LoadSample& later : after) {
      if (const std::optional<double> ratio = ratio_of(earlier, later)) ratios.push_back(*ratio);
    }
  }
  if (ratios.size() < fewest_comparisons) return std::nullopt;
  std::ranges::sort(ratios);
  const auto slower = ratios.end() - std::ranges::upper_bound(ratios, 1.0);
  return Slowdown{measure, ratios[ratios.size() / 2], static_cast<double>(slower) / static_cast<double>(ratios.size())};
}

std::optional<Slowdown> fall_in_rate(std::span<const LoadSample> before, std::span<const LoadSample> after) {
  return compare(Slowdown::Of::Throughput, without_outliers(before, stalls_beside),
                 without_outliers(after, stalls_beside), [](const LoadSample& earlier, const LoadSample& later) {
                   return is_comparable_in_rate(earlier, later) ? std::optional{rate_ratio(later, earlier)}
                                                                : std::nullopt;
                 });
}

// Whether a fall in rate is a steady decline, and not a step at the move. Such a load was falling before the move, and
// about half of the whole fall or more shows again between the two halves of `after`.
bool fades(std::span<const LoadSample> before, std::span<const LoadSample> after, double whole_fall) {
  constexpr double least_share = 0.45;
  const auto later_fall = fall_in_rate(after.first(after.size() / 2), after.subspan(after.size() / 2));
  return rate_ratio(before.front(), before.back()) < 1 && later_fall &&
         later_fall->ratio > std::pow(whole_fall, least_share);
}

}  // namespace

bool LoadSample::is_significant(double least_count) const {
  constexpr double least_seconds_in_flight = 0.05;
  const Flow flow = throughput.both();
  return flow.requests * seconds >= least_count && flow.in_flight * seconds >= least_seconds_in_flight;
}

double share_moved(const std::map<NodeId, double>& one, const std::map<NodeId, double>& other) {
  double moved = 0;
  for (const auto& [node, share] : one) {
    const auto theirs = other.find(node);
    moved += std::max(share - (theirs == other.end() ? 0 : theirs->second), 0.0);
  }
  return moved;
}

std::optional<Slowdown> latency_slowdown(std::span<const LoadSample> before, std::span<const LoadSample> after) {
  return compare(Slowdown::Of::Latency, without_outliers(before, spikes_beside), without_outliers(after, spikes_beside),
                 [](const LoadSample& earlier, const LoadSample& later) {
                   return is_same_load(earlier, later) ? std::optional{latency_ratio(earlier, later)} : std::nullopt;
                 });
}

std::optional<Slowdown> throughput_slowdown(std::span<const LoadSample> before, std::span<const LoadSample> after) {
  const auto fall = fall_in_rate(before, after);
  return fall && !fades(before, after, fall->ratio) ? fall : std::nullopt;
}

}  // namespace nvmebalance
