#include "plan/shift.hpp"

#include <algorithm>
#include <cmath>

#include "history/load_sample.hpp"
#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

constexpr double least_shift = 0.15;

bool submitters_have_shifted(const CpuRates& baseline, const CpuRates& seen, double seconds,
                             const Processors& processors) {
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
  return g_statistic > critical_value && share_moved(shares, expected) > least_shift;
}

double storage_share_of_traffic(const Activity& activity) {
  double storage = 0;
  double all = least_telling_traffic;  // keeps the share of a quiet NIC at 0
  for (const auto& [name, controller] : activity.controllers) storage += controller.wire_bytes;
  for (const auto& [name, bytes] : activity.nic_bytes) all += bytes;
  return std::min(storage / all, 1.0);
}

}  // namespace

bool load_has_shifted(const Activity& baseline, const Activity& seen, const Processors& processors) {
  if (std::abs(storage_share_of_traffic(seen) - storage_share_of_traffic(baseline)) > least_shift) return true;
  const CpuRates none;
  return std::ranges::any_of(seen.controllers, [&](const auto& entry) {
    const auto before = baseline.controllers.find(entry.first);
    return submitters_have_shifted(before == baseline.controllers.end() ? none : before->second.submitted,
                                   entry.second.submitted, seen.seconds, processors);
  });
}

}  // namespace nvmebalance
