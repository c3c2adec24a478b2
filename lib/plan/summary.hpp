#pragma once

#include "plan/context.hpp"
#include "plan/desired_state.hpp"

namespace nvmebalance {

// What the desired state means for one controller. The verdict is left out, since it needs the advice too.
[[nodiscard]] ControllerPlan summarise(const PlanContext& context, const DesiredState& desired,
                                       const ControllerView& view);

// Why a queue's handler stays where it is. `lever` is the setting that could move it, if there is one.
[[nodiscard]] Reason reason_to_stay(const DesiredState& desired, const ControllerView& view, const QueueLoad& load,
                                    const std::optional<SettingId>& lever, Reason without_lever);

}  // namespace nvmebalance
