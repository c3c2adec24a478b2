#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "base/error.hpp"
#include "base/handle.hpp"
#include "fs/root.hpp"
#include "observe/latency.bpf.h"

struct latency_bpf;

namespace nvmebalance {

// The seconds within which 99% of a histogram's requests ended, unless they are too few to have a tail.
[[nodiscard]] std::optional<double> percentile_99(std::span<const __u32, NB_BUCKETS> counts);

// Times every read and write of some disks, for as long as it lives.
class Latencies {
 public:
  // Takes the disks' names. `root` must be the live host.
  [[nodiscard]] static Result<Latencies> watch(const Root& root, const std::set<std::string>& disks);

  // The requests that have ended since the last call.
  [[nodiscard]] histograms sample();

 private:
  static void destroy(latency_bpf* skeleton);
  using Skeleton = Handle<latency_bpf, destroy>;

  explicit Latencies(Skeleton skeleton) : skeleton_{std::move(skeleton)} {}

  Skeleton skeleton_;
  histograms totals_{};
};

}  // namespace nvmebalance
