#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace nvmebalance {

using Duration = std::chrono::milliseconds;
using Time = std::chrono::steady_clock::time_point;

// "500ms", "2s", "1.5 min", "1h", in any letter case. Only zero may go without a unit.
[[nodiscard]] Result<Duration> parse_duration(std::string_view text);
[[nodiscard]] std::string to_string(Duration duration);

[[nodiscard]] inline double seconds_between(Time from, Time to) {
  return std::chrono::duration<double>{to - from}.count();
}

}  // namespace nvmebalance
