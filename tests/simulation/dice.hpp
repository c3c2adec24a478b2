#pragma once

#include <cmath>
#include <numbers>
#include <random>

namespace nvmebalance {

// The same numbers from a seed with every standard library, which its distributions do not promise.
class Dice {
 public:
  explicit Dice(unsigned seed) : random_{seed} {}

  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(random_()) + 0.5) / 0x1p32;
  }
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  bool chance(double likelihood) { return between(0, 1) < likelihood; }
  double wait(double mean) { return -mean * std::log(between(0, 1)); }
  // A factor around 1.
  double noise(double spread) {
    const double radius = std::sqrt(wait(2));
    return std::exp(spread * radius * std::cos(between(0, 2 * std::numbers::pi)));
  }

 private:
  std::mt19937 random_;
};

}  // namespace nvmebalance
