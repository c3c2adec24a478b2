#include "fs/file_size.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "fs/root.hpp"

namespace nvmebalance {

std::size_t size_limit_of(std::string_view path) {
  constexpr std::size_t largest_attribute = std::size_t{64} << 10;  // the largest page
  constexpr std::array<std::string_view, 9> tables{"/interrupts", "/cpuinfo",  "/diskstats", "/stat",      "/mounts",
                                                   "/mountinfo",  "/children", "/route",     "/ipv6_route"};
  if (path.starts_with("/sys/")) return path.starts_with("/sys/firmware/acpi/") ? largest_file : largest_attribute;
  const bool is_table = std::ranges::any_of(tables, [&](std::string_view name) { return path.ends_with(name); });
  return path.starts_with("/proc/") && !is_table ? largest_attribute : largest_file;
}

std::string larger_than(std::size_t limit) {
  return limit >> 20 > 0 ? fmt::format("larger than {} MiB", limit >> 20)
                         : fmt::format("larger than {} KiB", limit >> 10);
}

}  // namespace nvmebalance
