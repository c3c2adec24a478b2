#include "model/rss_table.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// No driver's table comes near this.
constexpr std::size_t most_rss_slots = 1 << 16;

std::string name_of(RssTable::Layout layout) { return layout == RssTable::Layout::Cyclic ? "cyclic" : "blocks"; }

}  // namespace

RssTable RssTable::even(Layout layout, std::size_t size, std::size_t queues) {
  RssTable table{std::vector<unsigned>(size)};
  for (std::size_t slot = 0; slot < size && queues > 0; ++slot) {
    table.slots[slot] = static_cast<unsigned>(layout == Layout::Cyclic ? slot % queues : slot * queues / size);
  }
  return table;
}

std::optional<RssTable> RssTable::parse(std::string_view value, std::size_t size, std::size_t queues) {
  if (value == default_value) return even(Layout::Cyclic, size, queues);
  const auto parts = split(value, ",");
  if (parts.empty()) return std::nullopt;
  const Layout layout = parts[0].starts_with(name_of(Layout::Blocks)) ? Layout::Blocks : Layout::Cyclic;
  const auto used = number_after(parts[0], name_of(layout));
  if (!used) return std::nullopt;
  RssTable table = even(layout, size, *used);
  for (std::size_t index = 1; index < parts.size(); ++index) {
    const auto pair = split(parts[index], "=");
    if (pair.size() != 2) return std::nullopt;
    const auto slot = parse_number<std::size_t>(pair[0]);
    const auto queue = parse_number<unsigned>(pair[1]);
    if (!slot || !queue || *slot >= size) return std::nullopt;
    table.slots[*slot] = *queue;
  }
  return table;
}

bool RssTable::is_value(std::string_view text) { return parse(text, most_rss_slots, 0).has_value(); }

std::string RssTable::value(std::size_t queues) const {
  if (is_default(queues)) return std::string{default_value};
  const Layout layout = nearest_layout();
  std::string text = name_of(layout) + std::to_string(queues_used());
  for (const std::size_t slot : slots_unlike(even(layout, slots.size(), queues_used()))) {
    text += ',' + std::to_string(slot) + '=' + std::to_string(slots[slot]);
  }
  return text;
}

bool RssTable::is_default(std::size_t queues) const {
  return *this == even(Layout::Cyclic, slots.size(), queues) || *this == even(Layout::Blocks, slots.size(), queues);
}

RssTable::Layout RssTable::nearest_layout() const {
  const auto distance = [&](Layout layout) { return slots_unlike(even(layout, slots.size(), queues_used())).size(); };
  return distance(Layout::Blocks) < distance(Layout::Cyclic) ? Layout::Blocks : Layout::Cyclic;
}

std::size_t RssTable::queues_used() const { return slots.empty() ? 0 : std::size_t{std::ranges::max(slots)} + 1; }

std::vector<std::size_t> RssTable::slots_unlike(const RssTable& other) const {
  std::vector<std::size_t> unlike;
  for (std::size_t slot = 0; slot < slots.size(); ++slot) {
    if (slots[slot] != other.slots.at(slot)) unlike.push_back(slot);
  }
  return unlike;
}

}  // namespace nvmebalance
