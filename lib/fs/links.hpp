#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"

namespace nvmebalance {

struct PathStep {
  bool is_directory = false;
  std::optional<std::string> link_target;
};

// Says what is at an absolute path whose parents are all directories, or gives an errno value.
using LookUp = std::function<tl::expected<PathStep, int>(const std::string& path)>;

enum class LastName { MustExist, MayBeMissing };

// Walks a path as the kernel would after chroot(2): neither ".." nor an absolute link leads above "/".
// Gives the path without links, or an errno value.
[[nodiscard]] tl::expected<std::string, int> follow_links(std::string_view path, const LookUp& look_up,
                                                          LastName last_name = LastName::MustExist);

}  // namespace nvmebalance
