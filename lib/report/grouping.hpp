#pragma once

#include <functional>
#include <map>
#include <ranges>
#include <type_traits>
#include <vector>

namespace nvmebalance::report {

// The items with equal keys together. Groups, and the items in each, keep their order of appearance.
template <std::ranges::range Items, typename KeyOf>
[[nodiscard]] auto grouped(const Items& items, KeyOf key_of) {
  using Item = std::ranges::range_value_t<Items>;
  std::vector<std::vector<Item>> groups;
  std::map<std::decay_t<std::invoke_result_t<KeyOf, const Item&>>, std::size_t> positions;
  for (const Item& item : items) {
    const auto [position, is_new] = positions.emplace(std::invoke(key_of, item), groups.size());
    if (is_new) groups.emplace_back();
    groups[position->second].push_back(item);
  }
  return groups;
}

template <std::ranges::range Items, typename Function>
[[nodiscard]] auto mapped(const Items& items, Function function) {
  std::vector<std::decay_t<std::invoke_result_t<Function, const std::ranges::range_value_t<Items>&>>> results;
  results.reserve(std::ranges::size(items));
  for (const auto& item : items) results.push_back(std::invoke(function, item));
  return results;
}

}  // namespace nvmebalance::report
