#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

// A NIC's RSS indirection table. A packet goes to the receive queue in the slot that its hash picks.
//
// As a Setting::value it is "default" if it has either even layout over all of the NIC's queues. Any other is spelt as
// the nearer layout, its number of queues, and the slots that differ: "blocks8,17=3,40=5".
struct RssTable {
  enum class Layout {
    Cyclic,  // 0 1 0 1: what a reset gives
    Blocks,  // 0 0 1 1: what igb starts with
  };
  static constexpr std::string_view default_value = "default";

  std::vector<unsigned> slots;

  [[nodiscard]] static RssTable even(Layout layout, std::size_t size, std::size_t queues);
  // "default" gives the cyclic layout.
  [[nodiscard]] static std::optional<RssTable> parse(std::string_view value, std::size_t size, std::size_t queues);
  [[nodiscard]] static bool is_value(std::string_view text);

  [[nodiscard]] std::string value(std::size_t queues) const;
  [[nodiscard]] bool is_default(std::size_t queues) const;
  [[nodiscard]] Layout nearest_layout() const;
  // One more than the highest queue that it names.
  [[nodiscard]] std::size_t queues_used() const;
  // The table must not be empty.
  [[nodiscard]] std::size_t slot_of(std::uint32_t hash) const { return hash % slots.size(); }
  [[nodiscard]] std::vector<std::size_t> slots_unlike(const RssTable& other) const;

  bool operator==(const RssTable&) const = default;
};

}  // namespace nvmebalance
