#pragma once

#include <functional>

#include "plan/positions.hpp"

namespace nvmebalance {

// A shortfall below this is not worth a write or a word.
constexpr double notable_shortfall = 0.15;

[[nodiscard]] Locality locality_of(const PlanContext& context, const ControllerView& view, const Positions& positions);

using WhereOf = std::function<CpuRates(const QueueLoad&)>;

// How much more of a controller's `work` could share a node with `goal`, if each queue's went to its best node.
// An even split has no shortfall, since no node is better than another. Work that may be anywhere falls short.
[[nodiscard]] double shortfall(const PlanContext& context, const ControllerView& view, const WhereOf& goal,
                               const WhereOf& work);

}  // namespace nvmebalance
