#pragma once

#include "model/activity.hpp"
#include "model/processors.hpp"

namespace nvmebalance {

// Whether `seen`, which may hold only a few requests, is too unlike `standing` to be chance: a load has begun or has
// changed nodes, or the NICs carry another mix. A load that has stopped is no news, since nothing moves for that.
[[nodiscard]] bool load_has_shifted(const Activity& standing, const Activity& seen, const Processors& processors);

}  // namespace nvmebalance
