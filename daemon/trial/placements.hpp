#pragma once

#include <functional>
#include <string>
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
  // For a unit. Given all CPUs, its tasks would stay where we put them, so they first go back to these for a moment.
  void return_through(const CpuSet& cpus) { way_back_ = cpus.list(); }
  // Fails if anything else has touched one of the settings.
  [[nodiscard]] Result<void> set(Side side);

 private:
  using Value = std::function<std::string(const Change&)>;

  [[nodiscard]] Result<std::vector<Change>> changes_to(const Value& value);
  [[nodiscard]] Result<void> write(const Value& value);

  Engine& engine_;
  std::vector<Change> changes_;
  std::string way_back_;
  Side side_ = Side::Ours;
};

}  // namespace nvmebalance
