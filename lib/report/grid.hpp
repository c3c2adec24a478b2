#pragma once

#include "report/status_view.hpp"

namespace nvmebalance::report {

// Controllers against nodes, with each node's share of the submitting beside its share of the finishing.
// Where not all fit, it shows those that matter most and counts the rest. Each line ends with a newline.
[[nodiscard]] std::string grid_of(const StatusView& status, const Screen& screen);

}  // namespace nvmebalance::report
