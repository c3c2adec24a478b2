#pragma once

#include <map>
#include <set>
#include <string>

#include "model/activity.hpp"
#include "model/journal_state.hpp"

namespace nvmebalance {

// The units that we keep on one node just now, with their CPUs.
[[nodiscard]] std::map<std::string, CpuSet> narrow_units(const JournalState& journal);

// Those of them that wait for a CPU, or whose node is nearly full.
[[nodiscard]] std::set<std::string> units_short_of_cpu(const JournalState& journal, const Activity& activity);

// Whether a unit and `more` CPUs' worth of work would leave `cpus` well short of that.
[[nodiscard]] bool has_room(const Activity& activity, const CpuDemand& unit, const CpuSet& cpus, double more);

}  // namespace nvmebalance
