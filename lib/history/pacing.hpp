#pragma once

#include <map>
#include <set>
#include <string>

#include "base/allowance.hpp"
#include "base/time.hpp"
#include "model/setting.hpp"

namespace nvmebalance {

// Keeps the daemon from chasing noise and from repeating what fails.
class Pacing {
 public:
  // For one-shot commands, which take a clear gain at once.
  Pacing() = default;
  // For the daemon, which waits for a gain to last.
  [[nodiscard]] static Pacing patient();

  // After each pass: what the planner would change. The wait starts again for all else.
  void note_wanted(const std::set<SettingId>& wanted, Time now);
  void note_written(const SettingId& setting, Time now);
  void note_failed(const SettingId& setting, Time now);
  void note_no_free_vector(const SettingId& setting, const CpuSet& cpus, Time now);

  [[nodiscard]] bool has_lasted(const SettingId& setting, Time now) const;
  // Whether anything that is wanted has not lasted yet.
  [[nodiscard]] bool awaits_any(Time now) const;
  [[nodiscard]] bool moved_too_often(const SettingId& setting, Time now) const;
  [[nodiscard]] bool failed_lately(const SettingId& setting, Time now) const;
  [[nodiscard]] CpuSet cpus_without_free_vector(Time now) const;

 private:
  struct Backoff {
    Time until;
    Duration length{};
  };

  Duration patience_{};
  std::map<SettingId, Time> wanted_since_;
  std::map<SettingId, Allowance> writes_;
  std::map<SettingId, Backoff> backoffs_;
  std::map<CpuId, Time> full_until_;
};

}  // namespace nvmebalance
