#include "policy/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string suggestion(std::string_view wrong, std::span<const std::string_view> right) {
  const std::string word = lower_case(wrong.substr(0, 64));
  const auto distance = [&](std::string_view candidate) {
    const std::size_t edits = edit_distance(word, candidate);
    const bool is_shortened = word.size() >= 3 && candidate.find(word) != std::string_view::npos;
    return is_shortened ? std::min<std::size_t>(edits, 2) : edits;
  };
  const std::string_view nearest = std::ranges::min(right, {}, distance);
  if (distance(nearest) <= (nearest.size() + 1) / 2) return fmt::format("did you mean '{}'?", nearest);
  return fmt::format("use one of: {}", fmt::join(right, ", "));
}

}  // namespace nvmebalance
