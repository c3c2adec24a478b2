#include "trial/student.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace nvmebalance {
namespace {

// With t = sqrt(n) tan(a), Student's density for n degrees of freedom is proportional to cos(a)^(n-1).
double critical_t(double freedom, double confidence) {
  constexpr int steps = 500;
  constexpr double step = std::numbers::pi / 2 / steps;
  const auto mass_of = [&](int index) { return std::pow(std::cos((index + 0.5) * step), freedom - 1); };
  double left = 0;
  for (int index = 0; index < steps; ++index) left += confidence * mass_of(index);
  int index = 0;
  while (left > mass_of(index)) left -= mass_of(index++);
  return std::sqrt(freedom) * std::tan((index + left / mass_of(index)) * step);
}

}  // namespace

Estimate estimate_mean(std::span<const double> values, double confidence) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  const double margin = critical_t(count - 1, confidence) * std::sqrt(squares / (count - 1) / count);
  return {mean, mean - margin, mean + margin};
}

}  // namespace nvmebalance
