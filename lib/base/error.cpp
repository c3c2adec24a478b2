#include "base/error.hpp"

namespace nvmebalance {

std::string Error::message() const { return where.empty() ? cause : where + ": " + cause; }

tl::unexpected<Error> failure(std::string_view where, std::string_view cause) {
  return tl::unexpected(Error{std::string{where}, std::string{cause}});
}

tl::unexpected<Error> system_failure(std::string_view where, int errno_value) {
  const std::error_code code{errno_value, std::generic_category()};
  return tl::unexpected(Error{std::string{where}, code.message(), code});
}

}  // namespace nvmebalance
