#include "base/time.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

struct Unit {
  std::string_view name;
  double milliseconds;
};
constexpr std::array units{Unit{"ms", 1},   Unit{"msec", 1},   Unit{"s", 1e3},   Unit{"sec", 1e3},
                           Unit{"m", 60e3}, Unit{"min", 60e3}, Unit{"h", 3600e3}};
constexpr double longest_milliseconds = 24 * 3600e3;

}  // namespace

Result<Duration> parse_duration(std::string_view text) {
  text = trim(text);
  const char* const last = text.data() + text.size();
  double amount = 0;
  const auto [rest, error] = std::from_chars(text.begin(), last, amount, std::chars_format::fixed);
  if (error != std::errc{} || !std::isfinite(amount) || amount < 0) {
    return failure("", fmt::format("{} is not a duration such as 2s or 500ms", quote(text)));
  }
  const std::string name = lower_case(trim({rest, last}));
  if (name.empty() && amount == 0) return Duration{};
  if (name.empty()) return failure("", fmt::format("{} has no unit; write {}s or {}ms", quote(text), text, text));
  for (const Unit& unit : units) {
    if (unit.name != name) continue;
    const double milliseconds = amount * unit.milliseconds;
    if (milliseconds > longest_milliseconds) return failure("", fmt::format("{} is longer than 24h", quote(text)));
    return Duration{std::llround(milliseconds)};
  }
  return failure("", fmt::format("{} has an unknown unit; use ms, s, min or h", quote(text)));
}

std::string to_string(Duration duration) {
  const auto count = duration.count();
  return count % 1000 == 0 ? fmt::format("{}s", count / 1000) : fmt::format("{}ms", count);
}

}  // namespace nvmebalance
