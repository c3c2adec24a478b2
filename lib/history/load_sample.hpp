#pragma once

#include <map>
#include <optional>
#include <span>

#include "observe/activity.hpp"

namespace nvmebalance {

// What the guard knows of a controller over one sample.
struct LoadSample {
  Throughput throughput;
  std::map<NodeId, double> submitters;  // shares
  double seconds = 0;

  // With fewer requests, or too few of the milliseconds that the kernel counts in, it is only noise.
  [[nodiscard]] bool is_telling(double fewest_requests) const;
};

// The share of the load that would have to change nodes to make the two alike.
[[nodiscard]] double share_moved(const std::map<NodeId, double>& one, const std::map<NodeId, double>& other);

struct Slowdown {
  double ratio = 1;        // of the latencies, in the median
  double consistency = 0;  // the share of the comparisons in which it is above 1
};

// Compares each earlier sample with each later one that has the same load. None if too few of them have.
[[nodiscard]] std::optional<Slowdown> slowdown_between(std::span<const LoadSample> before,
                                                       std::span<const LoadSample> after);

}  // namespace nvmebalance
