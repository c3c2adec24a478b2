#pragma once

#include <optional>
#include <vector>

#include "engine/engine.hpp"

namespace nvmebalance {

// What `apply` and `trial` did.
struct OneShot {
  Snapshot snapshot;  // from before the first write
  Plan plan;          // the first, made from that snapshot
  std::vector<Outcome> outcomes;
  std::optional<Error> error;  // set if anything that was wanted is not in place; a refusal by the kernel is no error
};

// Runs passes until nothing is left to change. It takes several, because writing teaches: a vector proves managed, a
// CPU full, or a vector movable and so in need of a ban. Fails, with nothing written, if an unresponsive irqbalance
// holds changes back for longer than `patience`.
[[nodiscard]] Result<OneShot> place_once(Engine& engine, const Activity& activity, Duration patience);

}  // namespace nvmebalance
