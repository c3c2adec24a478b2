#pragma once

#include <charconv>
#include <concepts>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

// Drops white space and NUL padding from both ends.
[[nodiscard]] std::string_view trim(std::string_view text);

// The trimmed, non-empty pieces between any of the separators. They point into `text`.
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, std::string_view separators = " \t\n");

[[nodiscard]] std::string lower_case(std::string_view text);

[[nodiscard]] inline bool mentions(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

// The number that the whole of the trimmed text spells, if it fits in T.
template <std::integral T>
[[nodiscard]] std::optional<T> parse_number(std::string_view text, int base = 10) {
  text = trim(text);
  T value{};
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc{} || rest != text.end()) return std::nullopt;
  return value;
}

// 12 for ("cpu12", "cpu"); nothing for ("cpufreq", "cpu").
[[nodiscard]] std::optional<unsigned> number_after(std::string_view text, std::string_view prefix);

// The rest, trimmed, of the first line that starts with `label`.
[[nodiscard]] std::optional<std::string_view> field_after(std::string_view text, std::string_view label);

// A kernel-style list of numbers or ids: "30,41-42".
template <typename Number>
[[nodiscard]] std::string range_list(const std::set<Number>& numbers) {
  std::string text;
  for (auto next = numbers.begin(); next != numbers.end();) {
    const auto first = static_cast<unsigned>(*next);
    unsigned last = first;
    while (++next != numbers.end() && static_cast<unsigned>(*next) == last + 1) ++last;
    if (!text.empty()) text += ',';
    text += std::to_string(first);
    if (last != first) text.append("-").append(std::to_string(last));
  }
  return text;
}

// Safe for a terminal or a log line: control characters and broken UTF-8 become \xNN.
[[nodiscard]] std::string printable(std::string_view text);

// For error messages: printable, in quotes, and cut short if it is long.
[[nodiscard]] std::string quote(std::string_view text);

// One word of a bash or zsh command line, on one line, whatever the text holds.
[[nodiscard]] std::string shell_word(std::string_view text);

}  // namespace nvmebalance
