#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace nvmebalance {

// It holds what lasts as long as the settings do: until the next boot.
constexpr std::string_view runtime_directory = "/run/nvmebalance";

[[nodiscard]] inline std::string runtime_path(std::string_view name) {
  return fmt::format("{}/{}", runtime_directory, name);
}

}  // namespace nvmebalance
