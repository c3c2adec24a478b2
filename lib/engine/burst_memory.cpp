#include "engine/burst_memory.hpp"

#include <algorithm>
#include <cmath>

#include "observe/meter.hpp"
#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

// A very short sample turns a stray request into a high rate.
constexpr double fewest_requests_of_a_burst = 8;
constexpr unsigned pauses_of_a_bursty_load = 2;
constexpr Duration longest_pause_between_bursts = std::chrono::minutes{2};
// Bursts that take turns on two nodes must add up to an even split, and not each pull the work after it.
constexpr double busy_seconds_remembered = 4;
constexpr double traffic_seconds_remembered = 20;
constexpr double negligible_rate = 0.1;

// Moves `typical` that share of the way to `seen`.
void blend(CpuRates& typical, const CpuRates& seen, double share) {
  for (auto& [cpu, rate] : typical) rate *= 1 - share;
  add(typical, seen, share);
  std::erase_if(typical, [](const auto& entry) { return entry.second < negligible_rate; });
}

// The same for each queue or unit.
template <typename Key, typename Part>
void blend(std::map<Key, Part>& typical, const std::map<Key, Part>& seen, double share) {
  for (const auto& [key, part] : seen) typical.try_emplace(key);
  for (auto& [key, part] : typical) {
    const auto found = seen.find(key);
    blend(part.submitted, found == seen.end() ? CpuRates{} : found->second.submitted, share);
  }
  std::erase_if(typical, [](const auto& entry) { return entry.second.submitted.empty(); });
}

bool is_burst(const ControllerActivity& seen, double seconds) {
  const double rate = total(seen.submitted);
  return rate >= least_busy_rate && rate * seconds >= fewest_requests_of_a_burst;
}

}  // namespace

bool BurstMemory::Load::is_expected_back(Time now) const {
  return pauses >= pauses_of_a_bursty_load && now - last_busy <= 2 * longest_pause;
}

void BurstMemory::note(const Activity& seen, Time now) {
  std::erase_if(loads_, [&](const auto& entry) { return now - entry.second.last_busy > longest_pause_between_bursts; });
  for (const auto& [name, controller] : seen.controllers) {
    if (!is_burst(controller, seen.seconds)) continue;
    Load& load = loads_[name];
    if (std::exchange(load.is_pausing, false)) {
      ++load.pauses;
      load.longest_pause = std::max(now - load.last_busy, load.longest_pause * 9 / 10);
    }
    load.last_busy = now;
    load.seconds = std::min(load.seconds, busy_seconds_remembered) + seen.seconds;
    // Handlers are left out: they would be out of date after a move.
    const double share = seen.seconds / load.seconds;
    blend(load.typical.submitted, controller.submitted, share);
    blend(load.typical.queues, controller.queues, share);
    if (controller.units.empty()) continue;  // A short sample does not see them.
    blend(load.typical.units, controller.units, share);
    for (auto& [unit, typical] : load.typical.units) {
      if (const auto found = controller.units.find(unit); found != controller.units.end()) {
        typical.cpus = found->second.cpus;
      }
    }
  }
  for (auto& [name, load] : loads_) load.is_pausing |= load.last_busy != now;
  note_traffic(seen, now);
}

// Whether a NIC is ours to steer goes by its traffic over bursts and pauses together.
void BurstMemory::note_traffic(const Activity& seen, Time now) {
  const double seconds = seconds_between(std::exchange(noted_at_, now).value_or(now), now);
  const double share = 1 - std::exp(-seconds / traffic_seconds_remembered);
  if (loads_.empty()) nic_bytes_.clear();
  for (auto& [name, load] : loads_) {
    const auto found = seen.controllers.find(name);
    load.wire_bytes = std::lerp(load.wire_bytes, found == seen.controllers.end() ? 0 : found->second.wire_bytes, share);
  }
  for (const auto& [name, bytes] : seen.nic_bytes) {
    if (!loads_.empty()) nic_bytes_[name] = std::lerp(nic_bytes_[name], bytes, share);
  }
}

void BurstMemory::fill_pauses(Activity& activity, Time now) const {
  bool has_filled = false;
  for (const auto& [name, load] : loads_) {
    const auto found = activity.controllers.find(name);
    if (found == activity.controllers.end() || !load.is_expected_back(now)) continue;
    ControllerActivity& controller = found->second;
    if (controller.source == ActivitySource::None || total(controller.submitted) >= least_busy_rate) continue;
    controller.submitted = load.typical.submitted;
    controller.queues = load.typical.queues;
    controller.units = load.typical.units;
    controller.is_between_bursts = has_filled = true;
  }
  if (!has_filled) return;
  for (auto& [name, controller] : activity.controllers) {
    const auto load = loads_.find(name);
    controller.wire_bytes = load == loads_.end() ? 0 : load->second.wire_bytes;
  }
  for (auto& [name, bytes] : activity.nic_bytes) {
    if (const auto typical = nic_bytes_.find(name); typical != nic_bytes_.end()) bytes = typical->second;
  }
}

}  // namespace nvmebalance
