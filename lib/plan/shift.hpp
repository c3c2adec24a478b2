#pragma once

#include "model/activity.hpp"
#include "model/processors.hpp"

namespace nvmebalance {

// Whether `seen`, which may hold only a few requests, is too unlike `baseline` to be chance: a load has begun, has
// changed nodes, has left its cluster or L3 or has gone to other TCP queues, or the NICs carry another mix. A load that
// has stopped does not count, since nothing moves for that.
[[nodiscard]] bool load_has_shifted(const Activity& baseline, const Activity& seen, const Processors& processors);

}  // namespace nvmebalance
