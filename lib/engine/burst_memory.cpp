#include "engine/burst_memory.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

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

void blend(std::map<std::string, double>& typical, const std::map<std::string, double>& seen, double share) {
  for (auto& [name, bytes] : typical) bytes *= 1 - share;
  for (const auto& [name, bytes] : seen) typical[name] += bytes * share;
  std::erase_if(typical, [](const auto& entry) { return entry.second < negligible_rate; });
}

// Adds a sample's seconds to a weight, and returns their share of it.
double weigh(double& weight, double seconds) {
  weight = std::min(weight, busy_seconds_remembered) + seconds;
  return seconds / weight;
}

bool is_burst(double rate, double seconds) {
  return rate >= least_busy_rate && rate * seconds >= fewest_requests_of_a_burst;
}

}  // namespace

// Handlers are left out, because a move would make them wrong.
void BurstMemory::Load::add_burst(const ControllerActivity& seen, double sample_seconds, Time now) {
  if (std::exchange(is_pausing, false)) {
    ++pauses;
    longest_pause = std::max(now - last_busy, longest_pause * 9 / 10);
  }
  last_busy = now;
  const double share = weigh(seconds, sample_seconds);
  blend(typical.submitted, seen.submitted, share);
  blend(typical.queues, seen.queues, share);
  for (auto& [id, queue] : typical.queues) {
    const auto found = seen.queues.find(id);
    if (found != seen.queues.end() && found->second.flow) queue.flow = found->second.flow;
  }
  if (seen.units.empty()) return;
  blend(typical.units, seen.units, weigh(seconds_with_units, sample_seconds));
  for (auto& [name, unit] : typical.units) {
    if (const auto found = seen.units.find(name); found != seen.units.end()) unit.cpus = found->second.cpus;
  }
}

// It has paused often enough, and has since neither stopped nor become steady.
bool BurstMemory::Load::is_bursty(Time now) const {
  return pauses >= pauses_of_a_bursty_load && now - std::min(last_busy, last_paused) <= 2 * longest_pause;
}

void BurstMemory::note(const Activity& seen, Time now) {
  std::erase_if(loads_, [&](const auto& entry) { return now - entry.second.last_busy > longest_pause_between_bursts; });
  std::map<std::string, double> wire_bytes;
  for (const auto& [name, controller] : seen.controllers) {
    if (is_burst(total(controller.submitted), seen.seconds)) loads_[name].add_burst(controller, seen.seconds, now);
    if (controller.wire_bytes > 0) wire_bytes[name] = controller.wire_bytes;
  }
  for (auto& [name, load] : loads_) {
    const auto found = seen.controllers.find(name);
    const bool is_idle = found == seen.controllers.end() || total(found->second.submitted) < least_busy_rate;
    // A sample that is too short to have shown a burst proves no pause.
    if (!is_idle || !is_burst(total(load.typical.submitted), seen.seconds)) continue;
    load.is_pausing = true;
    load.last_paused = now;
  }

  const double seconds = seconds_between(std::exchange(noted_at_, now).value_or(now), now);
  // An average that fades within one pause would look like a shift in the traffic, and cost full samples.
  double remembered = traffic_seconds_remembered;
  for (const auto& [name, load] : loads_) {
    remembered = std::max(remembered, 2 * std::chrono::duration<double>{load.longest_pause}.count());
  }
  const double share = 1 - std::exp(-seconds / remembered);
  blend(wire_bytes_, wire_bytes, share);
  blend(nic_bytes_, seen.nic_bytes, share);
}

void BurstMemory::fill_pauses(Activity& activity, Time now) const {
  for (const auto& [name, load] : loads_) {
    const auto found = activity.controllers.find(name);
    if (found == activity.controllers.end() || !load.is_bursty(now)) continue;
    ControllerActivity& controller = found->second;
    if (controller.source == ActivitySource::None || total(controller.submitted) >= least_busy_rate) continue;
    controller.submitted = load.typical.submitted;
    controller.queues = load.typical.queues;
    controller.is_between_bursts = true;
    // Each unit gets its share of the remembered rate, which also has samples that saw no units.
    double by_units = 0;
    for (const auto& [unit, typical] : load.typical.units) by_units += total(typical.submitted);
    controller.units.clear();
    for (const auto& [unit, typical] : load.typical.units) {
      controller.units[unit].cpus = typical.cpus;
      add(controller.units[unit].submitted, typical.submitted, total(controller.submitted) / by_units);
    }
  }
}

void BurstMemory::average_traffic(Activity& activity, Time now) const {
  const auto has_bursts_of_traffic = [&](const auto& entry) {
    return entry.second.is_bursty(now) && wire_bytes_.contains(entry.first);
  };
  if (std::ranges::none_of(loads_, has_bursts_of_traffic)) return;
  for (const auto& [name, bytes] : wire_bytes_) activity.controllers[name].wire_bytes = bytes;
  activity.nic_bytes = nic_bytes_;
}

}  // namespace nvmebalance
