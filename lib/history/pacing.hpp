#pragma once

#include <map>
#include <set>

#include "base/allowance.hpp"
#include "base/time.hpp"
#include "model/setting.hpp"

namespace nvmebalance {

// Debounces changes, limits the rate of writes to each setting, and backs off after a failed write. So the daemon
// neither chases noise nor repeats what fails.
class Pacing {
 public:
  // For one-shot commands, which take a clear gain at once.
  Pacing() = default;
  // For the daemon, which waits for a gain to last.
  [[nodiscard]] static Pacing patient();

  // Takes the settings that the planner would change, after each pass. For all others the debounce time starts again.
  void note_wanted(const std::set<SettingId>& wanted, Time now);
  void note_written(const SettingId& setting, Time now);
  void note_failed(const SettingId& setting, Time now);
  void note_no_free_vector(const SettingId& setting, const CpuSet& cpus, Time now);

  // Whether a change to the setting has been wanted for the whole debounce time.
  [[nodiscard]] bool is_debounced(const SettingId& setting, Time now) const;
  // Whether any wanted change is still waiting for that.
  [[nodiscard]] bool awaits_any(Time now) const;
  // Whether the latest sample may still show the machine as it was before our write to the setting.
  [[nodiscard]] bool is_just_written(const SettingId& setting, Time now) const;
  [[nodiscard]] bool is_rate_limited(const SettingId& setting, Time now) const;
  [[nodiscard]] bool is_backing_off(const SettingId& setting, Time now) const;
  [[nodiscard]] CpuSet cpus_without_free_vector(Time now) const;

 private:
  struct Backoff {
    Time until;
    Duration length{};
  };

  Duration debounce_time_{};
  std::map<SettingId, Time> wanted_since_, written_at_;
  std::map<SettingId, Allowance> writes_;
  std::map<SettingId, Backoff> backoffs_;
  std::map<CpuId, Time> full_until_;
};

}  // namespace nvmebalance
