#pragma once

#include <functional>

#include "options.hpp"
#include "policy/policy.hpp"
#include "topology/location.hpp"

namespace nvmebalance {

using UseLocation = std::function<ExitStatus(const Snapshot&, const Policy&, const Location&)>;

// Locates the options' path and hands it on, or says why it cannot.
[[nodiscard]] ExitStatus with_location(const Options& options, const UseLocation& use);

}  // namespace nvmebalance
