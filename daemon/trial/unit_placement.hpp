#pragma once

#include <string>

#include "engine/one_shot.hpp"

namespace nvmebalance {

// The unit that `name` means: as for systemctl, one without a suffix is a service. Fails for a glob or another type.
[[nodiscard]] Result<std::string> whole_unit_name(const std::string& name);

// The CPUs of the node from which the unit mostly submits. Empty if there is none, or if that is its drives' node.
[[nodiscard]] CpuSet far_cpus_of(const UnitPlan& unit, const Activity& activity, const Processors& processors);

// Puts one unit on its drives' node and changes nothing else, even where the service would find no room for it. The
// engine's policy must list that unit alone.
[[nodiscard]] Result<OneShot> place_unit(Engine& engine, const Activity& activity, const std::string& unit);

}  // namespace nvmebalance
