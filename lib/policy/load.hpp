#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fs/root.hpp"
#include "policy/policy.hpp"

namespace nvmebalance {

struct LoadedPolicy {
  Policy policy;
  std::vector<std::string> files;  // in the order read; none means the defaults
};

// An error's `where` is "file:line".

// Lays one file's text over `base`: its values win and its rules are appended.
[[nodiscard]] Result<Policy> parse_policy(std::string_view text, std::string_view file, Policy base = {});
// --config FILE: that file alone, which must exist.
[[nodiscard]] Result<LoadedPolicy> load_policy_file(const std::string& file);
// /etc/nvmebalance/policy.yaml, then policy.d/*.yaml in name order. None is needed.
[[nodiscard]] Result<LoadedPolicy> load_default_policy(const Root& root);

// Every key with its value, as text that parse_policy reads back to an equal Policy.
[[nodiscard]] std::string to_yaml(const Policy& policy);

}  // namespace nvmebalance
