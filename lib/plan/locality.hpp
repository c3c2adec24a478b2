#pragma once

#include <functional>

#include "plan/positions.hpp"

namespace nvmebalance {

// A shortfall below this is worth neither a write nor advice.
constexpr double notable_shortfall = 0.15;

using WhereOf = std::function<CpuRates(const QueueLoad&)>;

// The share of a controller's `work` that runs on its submitter's node, if that is known.
[[nodiscard]] std::optional<double> local_share(const PlanContext& context, const ControllerView& view,
                                                const WhereOf& work);
// The same by L3 cache. `by_node` is the result of local_share, which serves where each node has one L3.
[[nodiscard]] std::optional<double> cache_share(const PlanContext& context, const ControllerView& view,
                                                const WhereOf& work, std::optional<double> by_node);
// The parts that every controller has: its handlers, reported as `handler_part` and as the whole, and the completion.
[[nodiscard]] Locality handler_locality(const Positions& positions, const ControllerView& view, Part handler_part);

// How much more of a controller's `work` could share a domain with `goal`, if each queue's went to its best one.
// An even split has no shortfall, since no domain is better than another. Work whose place is unknown counts as remote.
[[nodiscard]] double shortfall(const PlanContext& context, const ControllerView& view, const WhereOf& goal,
                               const WhereOf& work, Level level = Level::Node);

}  // namespace nvmebalance
