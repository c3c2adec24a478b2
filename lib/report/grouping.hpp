#pragma once

#include <functional>
#include <map>
#include <ranges>
#include <set>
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

// Keeps the `most` items with the highest weight, in their original order.
template <typename T>
[[nodiscard]] std::vector<T> weightiest(const std::vector<T>& all, std::size_t most, const auto& weight_of) {
  std::multimap<double, std::size_t, std::greater<>> by_weight;
  for (std::size_t index = 0; index < all.size(); ++index) by_weight.emplace(weight_of(all[index]), index);
  std::set<std::size_t> chosen;
  for (const auto& [weight, index] : by_weight) {
    if (chosen.size() < most) chosen.insert(index);
  }
  std::vector<T> kept;
  kept.reserve(chosen.size());
  for (const std::size_t index : chosen) kept.push_back(all[index]);
  return kept;
}

}  // namespace nvmebalance::report
