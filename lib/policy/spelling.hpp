#pragma once

#include <span>
#include <string>
#include <string_view>

namespace nvmebalance {

// "did you mean 'strategy'?" if one of the right words is near, else "use one of: mode, strategy".
[[nodiscard]] std::string suggestion(std::string_view wrong, std::span<const std::string_view> right);

}  // namespace nvmebalance
