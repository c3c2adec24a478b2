#pragma once

#include <chrono>
#include <cstddef>

namespace nvmebalance::policy_limits {

constexpr unsigned version = 1;
constexpr std::size_t kibibytes = 256;  // of one file, and of its values once aliases are expanded
constexpr std::size_t bytes = kibibytes * 1024;
constexpr std::size_t total_kibibytes = 1024;  // of policy.yaml and the files in policy.d together
constexpr std::size_t drop_in_files = 256;
constexpr std::size_t nesting = 16;
constexpr std::size_t aliases = 1000;
constexpr std::chrono::milliseconds shortest_interval{10};

}  // namespace nvmebalance::policy_limits
