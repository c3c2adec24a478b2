#pragma once

#include <string>

#include "remedy/steps.hpp"

// What `remedy` prints. All of it is printable.
namespace nvmebalance::remedy {

// "Reset nvme0"
[[nodiscard]] std::string describe(const Step& step);
// The steps with their cost, then the notes and the refusals.
[[nodiscard]] std::string to_listing(const Steps& steps);
// The present state of all that the steps touch, read afresh.
[[nodiscard]] std::string describe_host(const Root& root, const Steps& steps);

}  // namespace nvmebalance::remedy
