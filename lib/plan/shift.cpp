#include "plan/shift.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "history/load_sample.hpp"
#include "plan/domains.hpp"
#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

constexpr double least_shift = 0.15;

// Whether a load that kept to one cluster or L3 has mostly left it. An unpinned load is in another at each short
// sample, but it is spread over several in the longer baseline, and so never counts.
bool has_left_its_cache(const CpuRates& baseline, const CpuRates& seen, double requests, const Distances& distances) {
  constexpr double kept_share = 0.85;
  constexpr double share_left_behind = 0.4;
  constexpr double least_requests = 1.5;  // more than a stray one
  if (requests < least_requests) return false;
  return std::ranges::any_of(std::array{Level::Cluster, Level::Cache}, [&](Level level) {
    if (!distances.has(level)) return false;
    const DomainShares before{distances, level, baseline};
    return before.largest() >= kept_share && before.around(seen) < share_left_behind;
  });
}

bool submitters_have_shifted(const CpuRates& baseline, const CpuRates& seen, double seconds,
                             const Processors& processors, std::optional<Distances>& distances) {
  const double requests = total(seen) * seconds;
  if (total(baseline) < least_busy_rate) {
    return total(seen) >= least_busy_rate && requests > 1.5 + 3 * total(baseline) * seconds;
  }

  // This is a G-test at a level of about 1%. The floor on a node's expected share keeps the statistic finite, and still
  // lets one request from a silent node count as a shift.
  constexpr double critical_value = 7;
  constexpr double least_expected_share = 0.02;
  NodeShares expected = by_node(processors, baseline);
  const NodeShares shares = by_node(processors, seen);
  double g_statistic = 0;
  for (const auto& [node, share] : shares) {
    g_statistic += 2 * requests * share * std::log(share / std::max(expected[node], least_expected_share));
  }
  if (g_statistic > critical_value && share_moved(shares, expected) > least_shift) return true;

  // This runs every second, and mostly sees the same CPUs as before, so the distances are worked out only if need be.
  constexpr double most_on_new_cpus = 0.25;
  if (share_outside(seen, main_cpus(baseline)) <= most_on_new_cpus) return false;
  if (!distances) distances.emplace(processors);
  return has_left_its_cache(baseline, seen, requests, *distances);
}

double storage_share_of_traffic(const Activity& activity) {
  double storage = 0;
  double all = least_telling_traffic;  // keeps the share of a quiet NIC at 0
  for (const auto& [name, controller] : activity.controllers) storage += controller.wire_bytes;
  for (const auto& [name, bytes] : activity.nic_bytes) all += bytes;
  return std::min(storage / all, 1.0);
}

// Whether a NIC has taken over a good part of the traffic or has lost it, as in a bond's failover. No event tells.
bool traffic_has_changed_port(const Activity& baseline, const Activity& seen) {
  constexpr double least_ratio = 10;
  const auto all_bytes = [](const Activity& activity) {
    double all = 0;
    for (const auto& [name, bytes] : activity.nic_bytes) all += bytes;
    return all;
  };
  const double all_before = all_bytes(baseline);
  const double all_now = all_bytes(seen);
  if (std::min(all_before, all_now) < least_telling_traffic) return false;
  return std::ranges::any_of(seen.nic_bytes, [&](const auto& nic) {
    const auto before = baseline.nic_bytes.find(nic.first);
    if (before == baseline.nic_bytes.end()) return false;
    const auto [less, more] = std::minmax({before->second / all_before, nic.second / all_now});
    return more > least_shift && more > least_ratio * less;
  });
}

// Whether most requests have gone to TCP queues that were idle. Each is another flow, which may arrive anywhere.
bool has_new_flows(const ControllerActivity& baseline, const ControllerActivity& seen, double seconds) {
  constexpr double least_requests = 4;
  const auto has_flow = [](const auto& queue) { return queue.second.flow.has_value(); };
  if (std::ranges::none_of(baseline.queues, has_flow)) return false;
  double on_new = 0;
  for (const auto& [id, queue] : seen.queues) {
    if (!baseline.queues.contains(id)) on_new += total(queue.submitted);
  }
  return on_new * seconds >= least_requests && on_new > total(seen.submitted) / 2;
}

}  // namespace

bool load_has_shifted(const Activity& baseline, const Activity& seen, const Processors& processors) {
  if (std::abs(storage_share_of_traffic(seen) - storage_share_of_traffic(baseline)) > least_shift) return true;
  if (traffic_has_changed_port(baseline, seen)) return true;
  const CpuRates none;
  std::optional<Distances> distances;
  return std::ranges::any_of(seen.controllers, [&](const auto& entry) {
    const auto before = baseline.controllers.find(entry.first);
    if (before != baseline.controllers.end() && has_new_flows(before->second, entry.second, seen.seconds)) return true;
    return submitters_have_shifted(before == baseline.controllers.end() ? none : before->second.submitted,
                                   entry.second.submitted, seen.seconds, processors, distances);
  });
}

}  // namespace nvmebalance
