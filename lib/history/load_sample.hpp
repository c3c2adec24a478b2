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

  // With fewer requests, or too few of the milliseconds that the kernel counts in, it is only noise.
  [[nodiscard]] bool is_telling(double fewest_requests) const;
};

// The share of the load that would have to change nodes to make the two alike.
[[nodiscard]] double share_moved(const std::map<NodeId, double>& one, const std::map<NodeId, double>& other);

struct Slowdown {
  enum class Of { Latency, Throughput };

  Of of{};
  double ratio = 1;        // of the time that a request takes, in the median comparison
  double consistency = 0;  // the share of the comparisons that bear it out
};

// Each compares every earlier sample with every later one, and has no answer if too few of them are alike.

// Under the same load.
[[nodiscard]] std::optional<Slowdown> latency_slowdown(std::span<const LoadSample> before,
                                                       std::span<const LoadSample> after);
// Work that lands on a busy submitter's CPU leaves the latency as it is, and lowers the rate. So can the application,
// so only a step between the two sets counts, and a drift does not.
[[nodiscard]] std::optional<Slowdown> throughput_slowdown(std::span<const LoadSample> before,
                                                          std::span<const LoadSample> after);

}  // namespace nvmebalance
