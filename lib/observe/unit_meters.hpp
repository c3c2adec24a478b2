#pragma once

#include <map>
#include <optional>
#include <string>

#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// Measures how much CPU the running units of Snapshot::applications use, and how long they wait for it.
class UnitMeters {
 public:
  explicit UnitMeters(const Root& root) : root_{&root} {}

  // Counts carry on for what was watched before.
  void watch(const Snapshot& snapshot, Time now);
  // Fills UnitState::demand, for the time since the last sample.
  void sample(Time now, Activity& activity);

 private:
  struct Meters {
    std::string group;
    Meter used, waited;
  };

  [[nodiscard]] std::optional<CpuDemand> advance(Meters& meters, Time now) const;

  const Root* root_;
  std::map<std::string, Meters> units_;
};

}  // namespace nvmebalance
