#pragma once

#include <gmock/gmock.h>

#include <fstream>
#include <sstream>

#include "policy/load.hpp"
#include "support/values.hpp"

namespace nvmebalance {

inline void PrintTo(const Policy& policy, std::ostream* out) { *out << '\n' << to_yaml(policy); }

inline std::string source_file(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream{NVMEBALANCE_SOURCE "/" + path}.rdbuf();
  EXPECT_NE(text.str(), "") << path;
  return text.str();
}

inline Policy parsed(std::string_view text) {
  const auto policy = parse_policy(text, "p.yaml");
  EXPECT_TRUE(policy) << policy.error().message() << '\n' << text;
  return policy.value_or(Policy{});
}

inline std::string refusal(std::string_view text) {
  const auto policy = parse_policy(text, "p.yaml");
  return policy ? "accepted" : policy.error().message();
}

}  // namespace nvmebalance
