#include "history/pacing.hpp"

#include <algorithm>

namespace nvmebalance {
namespace {

using namespace std::chrono_literals;

// A change must be wanted in four half-second samples in a row.
constexpr Duration daemon_debounce_time = 1500ms;

// A setting may follow a burst of real changes at once, but one that keeps flapping slows to a write each 15 s.
constexpr int writes_in_a_burst = 20;
constexpr Duration between_later_writes = 15s;

// The daemon takes full samples for this long after a write.
constexpr Duration until_sampled_anew = 3s;

constexpr Duration first_backoff = 1s;
constexpr Duration longest_backoff = 5min;
constexpr Duration full_cpu_backoff = 5min;

}  // namespace

Pacing Pacing::patient() {
  Pacing pacing;
  pacing.debounce_time_ = daemon_debounce_time;
  return pacing;
}

void Pacing::note_wanted(const std::set<SettingId>& wanted, Time now) {
  std::erase_if(wanted_since_, [&](const auto& entry) { return !wanted.contains(entry.first); });
  for (const SettingId& setting : wanted) wanted_since_.emplace(setting, now);

  // Devices come and go for as long as the daemon runs, so forget what no longer matters.
  std::erase_if(writes_, [&](const auto& entry) { return entry.second.is_whole(now); });
  std::erase_if(written_at_, [&](const auto& entry) { return now - entry.second >= until_sampled_anew; });
  std::erase_if(backoffs_, [&](const auto& entry) { return entry.second.until + longest_backoff <= now; });
}

void Pacing::note_written(const SettingId& setting, Time now) {
  wanted_since_.erase(setting);
  backoffs_.erase(setting);
  written_at_[setting] = now;
  writes_.try_emplace(setting, writes_in_a_burst, between_later_writes).first->second.use(now);
}

void Pacing::note_failed(const SettingId& setting, Time now) {
  Backoff& backoff = backoffs_[setting];
  backoff.length = std::clamp(2 * backoff.length, first_backoff, longest_backoff);
  backoff.until = now + backoff.length;
}

void Pacing::note_no_free_vector(const SettingId& setting, const CpuSet& cpus, Time now) {
  // A move tries another CPU at once. A hand-back or an undo has no other to try, so it backs off when it fails again.
  if (cpus_without_free_vector(now).covers(cpus)) note_failed(setting, now);
  for (const CpuId cpu : cpus) full_until_[cpu] = now + full_cpu_backoff;
}

bool Pacing::is_debounced(const SettingId& setting, Time now) const {
  const auto since = wanted_since_.find(setting);
  return now - (since == wanted_since_.end() ? now : since->second) >= debounce_time_;
}

bool Pacing::awaits_any(Time now) const {
  return std::ranges::any_of(wanted_since_, [&](const auto& entry) { return now - entry.second < debounce_time_; });
}

bool Pacing::is_just_written(const SettingId& setting, Time now) const {
  const auto written = written_at_.find(setting);
  return written != written_at_.end() && now - written->second < until_sampled_anew;
}

bool Pacing::is_rate_limited(const SettingId& setting, Time now) const {
  const auto writes = writes_.find(setting);
  return writes != writes_.end() && writes->second.is_spent(now);
}

bool Pacing::is_backing_off(const SettingId& setting, Time now) const {
  const auto backoff = backoffs_.find(setting);
  return backoff != backoffs_.end() && now < backoff->second.until;
}

CpuSet Pacing::cpus_without_free_vector(Time now) const {
  CpuSet full;
  for (const auto& [cpu, until] : full_until_) {
    if (now < until) full.insert(cpu);
  }
  return full;
}

}  // namespace nvmebalance
