#pragma once

#include <string>
#include <vector>

#include "plan/plan.hpp"

namespace nvmebalance {

class DesiredState;
struct PlanContext;

// Fills Change::explanation for all of a plan's changes. The plan must have its controllers.
void explain_changes(const PlanContext& context, const DesiredState& desired, Plan& plan);

// The controllers that a change to a setting of a NIC or of the host bears on.
[[nodiscard]] std::vector<std::string> controllers_sharing(const Snapshot& snapshot, const Change& change);

}  // namespace nvmebalance
