#pragma once

#include <string>

#include "report/report.hpp"

namespace nvmebalance::report {

// Whether the plan takes replies away from the submitters, to a worker that cannot come to them.
[[nodiscard]] bool receive_path_joins_remote_worker(const ControllerPlan& plan);

// Whole sentences on what the wanted changes would make better, and on whether the kernel may refuse them.
[[nodiscard]] std::string gain_of(const Report& report);

}  // namespace nvmebalance::report
