#pragma once

#include <map>

#include "base/time.hpp"
#include "model/setting.hpp"

namespace nvmebalance {

// The recent moves of one vector or worker off saturated CPUs.
struct Eviction {
  CpuSet left;              // the CPUs that it was moved off
  bool has_helped = false;  // since the last move, it has been seen busy on a CPU that was not saturated
  Time latest;
};

// The planner can only estimate how much of a CPU a vector or worker takes. One that takes more would be moved from
// CPU to CPU for ever, saturating each in turn. This record lets the planner stop after one try.
class Evictions {
 public:
  void note_move(const SettingId& setting, const CpuSet& from, Time now);
  // `has_time_to_spare` tells whether a setting's work is now running on a CPU that is not saturated.
  void note_sample(const auto& has_time_to_spare) {
    for (auto& [setting, eviction] : evictions_)
      eviction.has_helped = eviction.has_helped || has_time_to_spare(setting);
  }

  // Null if there was none lately.
  [[nodiscard]] const Eviction* find(const SettingId& setting, Time now) const;

 private:
  std::map<SettingId, Eviction> evictions_;
};

}  // namespace nvmebalance
