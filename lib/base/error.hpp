#pragma once

#include <string>
#include <string_view>
#include <system_error>
#include <tl/expected.hpp>

namespace nvmebalance {

struct Error {
  std::string where;  // a path, "path:line", or the name of a call; empty if the caller knows better
  std::string cause;
  std::error_code code{};  // set when the system reported the failure

  [[nodiscard]] std::string message() const;
  bool operator==(const Error&) const = default;
};

template <typename T>
using Result = tl::expected<T, Error>;

[[nodiscard]] tl::unexpected<Error> failure(std::string_view where, std::string_view cause);
[[nodiscard]] tl::unexpected<Error> system_failure(std::string_view where, int errno_value);

// Passes on the error of a result that has another value type.
template <typename T>
[[nodiscard]] tl::unexpected<Error> failure(const Result<T>& failed) {
  return tl::unexpected(failed.error());
}

// Whether it failed because there is no such file.
template <typename T>
[[nodiscard]] bool is_missing(const Result<T>& result) {
  return !result && result.error().code == std::errc::no_such_file_or_directory;
}

}  // namespace nvmebalance
