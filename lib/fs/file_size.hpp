#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace nvmebalance {

// The size limit for reading `path`: one page for a kernel attribute, and largest_file for anything else.
[[nodiscard]] std::size_t size_limit_of(std::string_view path);

// "larger than 64 KiB"
[[nodiscard]] std::string larger_than(std::size_t limit);

}  // namespace nvmebalance
