#include "plan/tcp/nic_use.hpp"

#include <algorithm>
#include <set>

namespace nvmebalance {
namespace {

// We steer a NIC when NVMe-TCP is above the first share of its traffic, and hand it back below the second. The gap
// keeps a NIC near one threshold from being taken and handed back all the time.
constexpr double share_to_take = 0.5;
constexpr double share_to_give_back = 0.35;
// While the storage pauses, it takes this many bytes a second to show that the NIC has another use.
constexpr double least_other_traffic = 1'000'000;

}  // namespace

bool uses(const ControllerView& view, const Nic& nic) {
  const auto& connection = view.controller->connection;
  return connection && std::ranges::count(connection->ports, nic.name) > 0;
}

NicUse traffic_of(const PlanContext& context, const Nic& nic) {
  std::set<std::string> ports;
  double nvme = 0;
  bool is_supposed = false;
  for (const ControllerView& view : context.views) {
    if (!uses(view, nic)) continue;
    ports.insert(view.controller->connection->ports.begin(), view.controller->connection->ports.end());
    const auto seen = context.activity.controllers.find(view.controller->name);
    if (seen == context.activity.controllers.end()) continue;
    nvme += seen->second.wire_bytes;
    is_supposed |= seen->second.source == ActivitySource::Supposed;
  }
  double all = 0;
  for (const auto& [name, bytes] : context.activity.nic_bytes) {
    if (ports.contains(name)) all += bytes;
  }

  // A load that --submitters supposes would be all that a quiet NIC carries.
  if (all < least_telling_traffic) return is_supposed ? NicUse::MostlyNvme : NicUse::Unclear;
  if (nvme > share_to_take * all) return NicUse::MostlyNvme;
  if (nvme < least_telling_traffic && all < least_other_traffic) return NicUse::Unclear;
  return nvme < share_to_give_back * all ? NicUse::MostlyOther : NicUse::Unclear;
}

}  // namespace nvmebalance
