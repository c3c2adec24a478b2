#include "plan/shift.hpp"

#include <algorithm>
#include <cmath>

#include "history/load_sample.hpp"
#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

constexpr double least_shift = 0.15;

bool submitters_have_shifted(const CpuRates& standing, const CpuRates& seen, double seconds,
                             const Processors& processors) {
  const double requests = total(seen) * seconds;
  if (total(standing) < least_busy_rate) {
    return total(seen) >= least_busy_rate && requests > 1.5 + 3 * total(standing) * seconds;
  }

  // A G-test at about 1%. With the floor, one request from a node that was silent is enough.
  constexpr double critical_value = 7;
  constexpr double least_expected_share = 0.02;
  NodeShares expected = by_node(processors, standing);
  const NodeShares shares = by_node(processors, seen);
  double surprise = 0;
  for (const auto& [node, share] : shares) {
    surprise += 2 * requests * share * std::log(share / std::max(expected[node], least_expected_share));
  }
  return surprise > critical_value && share_moved(shares, expected) > least_shift;
}

double storage_share_of_traffic(const Activity& activity) {
  double storage = 0;
  double all = least_telling_traffic;  // keeps the share of a quiet NIC at 0
  for (const auto& [name, controller] : activity.controllers) storage += controller.wire_bytes;
  for (const auto& [name, bytes] : activity.nic_bytes) all += bytes;
  return std::min(storage / all, 1.0);
}

}  // namespace

bool load_has_shifted(const Activity& standing, const Activity& seen, const Processors& processors) {
  if (std::abs(storage_share_of_traffic(seen) - storage_share_of_traffic(standing)) > least_shift) return true;
  const CpuRates none;
  return std::ranges::any_of(seen.controllers, [&](const auto& entry) {
    const auto before = standing.controllers.find(entry.first);
    return submitters_have_shifted(before == standing.controllers.end() ? none : before->second.submitted,
                                   entry.second.submitted, seen.seconds, processors);
  });
}

}  // namespace nvmebalance
