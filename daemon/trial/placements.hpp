#pragma once

#include <vector>

#include "engine/engine.hpp"

namespace nvmebalance {

// Switches between the placement that we found and the one that we wrote. Our part of a shared list, such as
// irqbalance's bans, holds for both.
class Placements {
 public:
  enum class Side { Original, Ours };

  // `found` is from before `outcomes`. The engine must outlive it.
  Placements(Engine& engine, const Snapshot& found, const std::vector<Outcome>& outcomes);

  // From the value that brings the original back, to ours.
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  // Fails if anything else has touched one of the settings.
  [[nodiscard]] Result<void> set(Side side);

 private:
  [[nodiscard]] Result<std::vector<Change>> changes_to(Side side);

  Engine& engine_;
  std::vector<Change> changes_;
};

}  // namespace nvmebalance
