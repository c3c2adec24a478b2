#include "report/phrases.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "base/text.hpp"
#include "report/grouping.hpp"

namespace nvmebalance::report {
namespace {

constexpr std::size_t longest_list = 24;
constexpr std::size_t most_names = 3;

// Gives "nvme" for "nvme12". A PCI address stays whole, so that addresses are never folded into a range.
std::string stem_of(const std::string& name) {
  const std::string stem = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return stem.empty() || stem.ends_with('.') || !number_after(name, stem) ? name : stem;
}

}  // namespace

std::string phrase(std::initializer_list<std::string_view> pieces, std::string_view separator) {
  std::string whole;
  for (const std::string_view piece : pieces) {
    if (!whole.empty() && !piece.empty()) whole += separator;
    whole += piece;
  }
  return whole;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string name_list(std::span<const std::string> names, Rows rows) {
  std::vector<std::string> pieces;
  std::size_t left_out = 0;
  for (const auto& series : grouped(names, stem_of)) {
    if (rows == Rows::Folded && pieces.size() == most_names) {
      left_out += series.size();
      continue;
    }
    const std::string stem = stem_of(series.front());
    std::set<unsigned> numbers;
    for (const std::string& name : series) {
      if (const auto suffix = number_after(name, stem)) numbers.insert(*suffix);
    }
    const std::string ranges = shortened(range_list(numbers), rows);
    const bool needs_brackets = stem.ends_with('-');  // "rx-0-3" would read as one name
    pieces.push_back(series.size() == 1 ? series.front()
                                        : stem + (needs_brackets ? fmt::format("[{}]", ranges) : ranges));
  }
  return fmt::format("{}{}", fmt::join(pieces, ", "), left_out == 0 ? "" : fmt::format(" and {} more", left_out));
}

std::string shortened(std::string_view list, Rows rows) {
  const auto cut = list.rfind(',', longest_list / 2);
  if (rows == Rows::All || list.size() <= longest_list || cut >= list.rfind(',')) return std::string{list};
  return fmt::format("{},...{}", list.substr(0, cut), list.substr(list.rfind(',')));
}

std::string cpu_list(const CpuSet& cpus, Rows rows) {
  if (cpus.empty()) return "no CPU";
  return fmt::format("CPU{} {}", cpus.size() == 1 ? "" : "s", shortened(cpus.list(), rows));
}

std::string percent(std::span<const std::optional<double>> shares) {
  std::set<long> known;
  for (const auto& share : shares) {
    if (share) known.insert(std::lround(*share * 100));
  }
  if (known.empty()) return "unknown";
  return known.size() == 1 ? fmt::format("{}%", *known.begin())
                           : fmt::format("{}-{}%", *known.begin(), *known.rbegin());
}

std::string percent(double share) { return fmt::format("{}%", std::lround(share * 100)); }

}  // namespace nvmebalance::report
