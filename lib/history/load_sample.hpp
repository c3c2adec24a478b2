#pragma once

#include <map>
#include <optional>
#include <span>

#include "model/activity.hpp"

namespace nvmebalance {

// What the guard knows of a controller over one sample.
struct LoadSample {
  Throughput throughput;
  std::map<NodeId, double> submitters;  // shares
  double seconds = 0;

  // Whether it is more than noise. That takes enough requests, and enough time in flight, which the kernel counts only
  // in whole milliseconds.
  [[nodiscard]] bool is_significant(double least_count) const;
};

// The share of the load that would have to change nodes to make the two alike.
[[nodiscard]] double share_moved(const std::map<NodeId, double>& one, const std::map<NodeId, double>& other);

struct Slowdown {
  enum class Of { Latency, Throughput };

  Of of{};
  double ratio = 1;        // of the time that a request takes, in the median comparison
  double consistency = 0;  // the share of the comparisons that bear it out
};

// Both functions compare every earlier sample with every later one. They have no answer if too few pairs are alike.

// The rise in mean latency, between samples of the same load.
[[nodiscard]] std::optional<Slowdown> latency_slowdown(std::span<const LoadSample> before,
                                                       std::span<const LoadSample> after);
// Work that lands on a busy submitter's CPU leaves the latency as it is, and lowers the rate. The application can lower
// it too, so only a step between the two sets counts, and a drift does not.
[[nodiscard]] std::optional<Slowdown> throughput_slowdown(std::span<const LoadSample> before,
                                                          std::span<const LoadSample> after);

}  // namespace nvmebalance
