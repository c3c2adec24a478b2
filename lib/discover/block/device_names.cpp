#include "discover/block/device_names.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nvmebalance {

bool may_be_stacked(std::string_view name) {
  constexpr std::array<std::string_view, 4> drivers{"dm-", "md", "bcache", "drbd"};
  return std::ranges::any_of(drivers, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::optional<std::string> mapped_name_of(std::string_view path) {
  const auto names = split(path, "/");
  if (names.size() != 3 || names[0] != "dev") return std::nullopt;
  if (names[1] == "mapper") return std::string{names[2]};
  // LVM joins the two with a dash, and doubles their own.
  const auto doubled = [](std::string_view word) {
    std::string result;
    for (const char letter : word) result.append(letter == '-' ? 2 : 1, letter);
    return result;
  };
  return doubled(names[1]) + '-' + doubled(names[2]);
}

}  // namespace nvmebalance
