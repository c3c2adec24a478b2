#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace nvmebalance {

// The files here, such as the journal, vanish at the next boot, as the kernel settings that they describe do.
constexpr std::string_view runtime_directory = "/run/nvmebalance";

[[nodiscard]] inline std::string runtime_path(std::string_view name) {
  return fmt::format("{}/{}", runtime_directory, name);
}

}  // namespace nvmebalance
