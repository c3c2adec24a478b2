#pragma once

#include <vector>

#include "apply/writer.hpp"

namespace nvmebalance {

// Switches between the placement that we found and the one that we wrote. Bans from irqbalance hold for both.
class Placements {
 public:
  enum class Side { Original, Ours };

  // `found` is from before `outcomes`. The root and the writer must outlive it.
  Placements(const Root& root, Writer& writer, const Snapshot& found, const std::vector<Outcome>& outcomes);

  // From the value that brings the original back, to ours.
  [[nodiscard]] const std::vector<Change>& changes() const { return changes_; }
  // Fails if anything else has touched one of the settings.
  [[nodiscard]] Result<void> set(Side side);

 private:
  [[nodiscard]] Result<std::vector<Change>> way_to(Side side);

  const Root& root_;
  Writer& writer_;
  Snapshot snapshot_;
  std::vector<Change> changes_;
};

}  // namespace nvmebalance
