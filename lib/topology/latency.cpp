#include "topology/latency.hpp"

#include <algorithm>
#include <cmath>

namespace nvmebalance {
namespace {

// A read crosses the link between sockets a few times, at about 0.1 µs each. A lead outside these bounds has another
// cause, such as a busy CPU or a hypervisor.
constexpr Latency smallest_lead{0.1}, largest_lead{5};
constexpr double smallest_share_of_a_read = 0.005;
// In standard deviations: chance gets this far about three times in 100,000.
constexpr double significance = 4;

// How much sooner `node` was than `other` in the median round, if it was clearly sooner. This is a sign test: it
// counts rounds won, so an outlier weighs no more than any other round.
std::optional<Latency> clear_lead(const std::vector<Latency>& node, const std::vector<Latency>& other) {
  std::vector<Latency> leads;
  for (std::size_t round = 0; round < std::min(node.size(), other.size()); ++round) {
    leads.push_back(other[round] - node[round]);
  }
  const Latency margin = std::max(smallest_lead, median(node) * smallest_share_of_a_read);
  const auto surplus_of_wins = [&](auto first, auto last) {
    return 2 * std::count_if(first, last, [&](Latency lead) { return lead > margin; }) - (last - first);
  };
  // Each half must agree, or a burst of load on one node could decide.
  const auto middle = leads.begin() + std::ssize(leads) / 2;
  const auto early = static_cast<double>(surplus_of_wins(leads.begin(), middle));
  const auto late = static_cast<double>(surplus_of_wins(middle, leads.end()));
  if (early <= 0 || late <= 0 || early + late < significance * std::sqrt(leads.size())) return std::nullopt;
  return median(leads);
}

std::optional<Latency> lead_over_all(const LatencyRounds& rounds, NodeId node) {
  std::optional<Latency> least;
  for (const auto& [other, samples] : rounds) {
    if (other == node) continue;
    const auto lead = clear_lead(rounds.at(node), samples);
    if (!lead) return std::nullopt;
    least = std::min(*lead, least.value_or(*lead));
  }
  return least;
}

}  // namespace

LatencyComparison compare_latencies(const LatencyRounds& rounds) {
  LatencyComparison comparison;
  for (const auto& [node, samples] : rounds) {
    comparison.medians[node] = median(samples);
    if (const auto lead = lead_over_all(rounds, node); lead && *lead <= largest_lead) {
      comparison.nearest = node;
      comparison.lead = *lead;
    }
  }
  return comparison;
}

Latency median(std::vector<Latency> samples) {
  if (samples.empty()) return {};
  const auto middle = samples.begin() + std::ssize(samples) / 2;
  std::ranges::nth_element(samples, middle);
  return *middle;
}

}  // namespace nvmebalance
