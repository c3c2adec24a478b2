#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <vector>

#include "base/ids.hpp"

namespace nvmebalance {

using Latency = std::chrono::duration<double, std::micro>;

// For each node, one sample from each round. The samples of a round were taken back to back, so they share its drift.
using LatencyRounds = std::map<NodeId, std::vector<Latency>>;

struct LatencyComparison {
  std::map<NodeId, Latency> medians;
  std::optional<NodeId> nearest;
  Latency lead{};  // of `nearest` over the next best
};

// Names a node only if it beats every other one significantly, by a margin that distance can explain.
[[nodiscard]] LatencyComparison compare_latencies(const LatencyRounds& rounds);

// For an even count this is the upper of the two middle samples, and for no samples it is zero.
[[nodiscard]] Latency median(std::vector<Latency> samples);

}  // namespace nvmebalance
