#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"

namespace nvmebalance {

// The numbers at the start of a line.
[[nodiscard]] inline std::vector<double> leading_numbers(std::string_view line) {
  std::vector<double> numbers;
  for (const auto field : split(line)) {
    const auto value = parse_number<std::uint64_t>(field);
    if (!value) break;
    numbers.push_back(static_cast<double>(*value));
  }
  return numbers;
}

// Turns the readings of a total that only grows into rates.
class Meter {
 public:
  [[nodiscard]] bool started() const { return last_.has_value(); }

  // Returns the growth per second since the last reading, unless there was none or the total has started over.
  std::optional<double> advance(double total, Time now) {
    if (last_ && now <= last_->time) return std::nullopt;
    const auto before = std::exchange(last_, Reading{total, now});
    if (!before || total < before->total) return std::nullopt;
    return (total - before->total) / seconds_between(before->time, now);
  }

 private:
  struct Reading {
    double total;
    Time time;
  };
  std::optional<Reading> last_;
};

}  // namespace nvmebalance
