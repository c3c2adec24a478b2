#pragma once

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

namespace nvmebalance {

struct FuzzTarget {
  std::string_view name;
  void (*run)(std::string_view input);
  std::vector<std::string> (*seeds)();
};

[[nodiscard]] FuzzTarget text_target();
[[nodiscard]] FuzzTarget policy_target();
[[nodiscard]] FuzzTarget archive_target();
[[nodiscard]] FuzzTarget plan_target();

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", property);
  std::abort();
}

}  // namespace nvmebalance
