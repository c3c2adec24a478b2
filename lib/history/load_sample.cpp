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
constexpr std::size_t fewest_comparisons = 8;

double read_share(const LoadSample& sample) {
  return sample.throughput.reads.requests / sample.throughput.both().requests;
}

// A slower path leaves either the rate as it is (a paced load) or the depth (one that waits for its answers).
// Only the application moves both the same way.
bool is_same_load(const LoadSample& before, const LoadSample& after) {
  const Flow one = before.throughput.both();
  const Flow other = after.throughput.both();
  const double rate = std::log(other.requests / one.requests);
  const double depth = std::log(other.in_flight / one.in_flight);
  if (std::min(rate, depth) > same_demand_within || std::max(rate, depth) < -same_demand_within) return false;
  return std::abs(std::log(other.bytes / one.bytes) - rate) <= same_size_within &&
         std::abs(read_share(after) - read_share(before)) <= same_mix_within &&
         share_moved(before.submitters, after.submitters) <= same_submitters_within;
}

// At one mix for both, since reads and writes may be an order of magnitude apart.
double latency_ratio(const LoadSample& before, const LoadSample& after) {
  const double reads = std::min(read_share(before), read_share(after));
  const double writes = 1 - std::max(read_share(before), read_share(after));
  const auto latency = [&](const Throughput& of) { return reads * of.reads.latency() + writes * of.writes.latency(); };
  const double earlier = latency(before.throughput);
  return earlier > 0 ? latency(after.throughput) / earlier : 1;
}

// A burst on a saturated drive shows only as latency, far above that of the samples around it.
std::vector<LoadSample> without_spikes(std::span<const LoadSample> samples) {
  constexpr double spike = 1.6;
  const auto latency_of = [](const LoadSample& sample) { return sample.throughput.both().latency(); };
  std::vector<LoadSample> kept{samples.begin(), samples.end()};
  std::erase_if(kept, [&](const LoadSample& one) {
    const auto is_far_below = [&](const LoadSample& other) {
      return is_same_load(other, one) && spike * latency_of(other) < latency_of(one);
    };
    return 2 * std::ranges::count_if(samples, is_far_below) >= std::ssize(samples);
  });
  return kept;
}

}  // namespace

bool LoadSample::is_telling(double fewest_requests) const {
  constexpr double least_seconds_in_flight = 0.05;
  const Flow flow = throughput.both();
  return flow.requests * seconds >= fewest_requests && flow.in_flight * seconds >= least_seconds_in_flight;
}

double share_moved(const std::map<NodeId, double>& one, const std::map<NodeId, double>& other) {
  double moved = 0;
  for (const auto& [node, share] : one) {
    const auto theirs = other.find(node);
    moved += std::max(share - (theirs == other.end() ? 0 : theirs->second), 0.0);
  }
  return moved;
}

std::optional<Slowdown> slowdown_between(std::span<const LoadSample> before, std::span<const LoadSample> after) {
  std::vector<double> ratios;
  const std::vector<LoadSample> calm_after = without_spikes(after);
  for (const LoadSample& earlier : without_spikes(before)) {
    for (const LoadSample& later : calm_after) {
      if (is_same_load(earlier, later)) ratios.push_back(latency_ratio(earlier, later));
    }
  }
  if (ratios.size() < fewest_comparisons) return std::nullopt;
  std::ranges::sort(ratios);
  const auto slower = ratios.end() - std::ranges::upper_bound(ratios, 1.0);
  return Slowdown{ratios[ratios.size() / 2], static_cast<double>(slower) / static_cast<double>(ratios.size())};
}

}  // namespace nvmebalance
