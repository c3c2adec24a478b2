#pragma once

#include <vector>

#include "policy/policy.hpp"

namespace nvmebalance {

// What is valid in a policy but has no effect on this host. It may be a slip, or be meant for other hosts of a fleet.
[[nodiscard]] std::vector<Error> policy_warnings(const Policy& policy, const Snapshot& snapshot);

}  // namespace nvmebalance
