#pragma once

#include <span>

namespace nvmebalance {

struct Estimate {
  double mean = 0, low = 0, high = 0;
};

// The mean of two or more values, with Student's interval: `confidence` of such intervals hold the true mean.
[[nodiscard]] Estimate estimate_mean(std::span<const double> values, double confidence);

}  // namespace nvmebalance
