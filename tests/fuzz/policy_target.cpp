#include "policy/load.hpp"
#include "targets.hpp"

namespace nvmebalance {
namespace {

void fuzz_policy(std::string_view text) {
  const auto policy = parse_policy(text, "policy.yaml");
  if (!policy) {
    require(policy.error().where.starts_with("policy.yaml"), "an error names the file");
    return;
  }
  require(parse_policy(to_yaml(*policy), "again.yaml") == policy, "a policy reads back");
}

std::vector<std::string> policy_seeds() {
  const std::string rules = R"(exclude_cpus: &cpus [0, 1, 2]
metrics:
  listen: "[::1]:9887"
  textfile: /var/lib/nvmebalance.prom
rules:  # the first match wins
  - match: {transport: tcp, nqn: "nqn.2020-01.example:db*"}
    cpus: *cpus
  - match: {address: '0000:3b:00.0'}
    node: 1
    strategy: Device
)";
  std::string utf16 = "\xff\xfe";
  for (const char c : std::string_view{"mode: observe\r\n"}) utf16 += {c, '\0'};
  return {to_yaml({}), rules, utf16};
}

}  // namespace

FuzzTarget policy_target() { return {"policy", fuzz_policy, policy_seeds}; }

}  // namespace nvmebalance
