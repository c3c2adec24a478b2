#include "observe/arrivals.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <tuple>
#include <vector>

#include "observe/disk_id.hpp"

namespace nvmebalance {
namespace {

// A bond that deals one flow's packets out over its ports leaves nothing to steer.
constexpr double least_share_of_one_port = 0.85;

using Arrival = std::pair<arrival_key, tally>;

auto ordered(const flow_key& flow) {
  return std::tuple{flow.source, flow.destination, flow.source_port, flow.destination_port};
}

// The way that most packets took, since a sample can span a change.
std::optional<TcpFlow> main_flow(const std::vector<const Arrival*>& arrivals, const PortNames& ports) {
  const auto packets = [](const Arrival* arrival) { return arrival->second.received; };
  const arrival_key& most = std::ranges::max(arrivals, {}, packets)->first;
  double all = 0;
  double on_its_port = 0;
  for (const Arrival* arrival : arrivals) {
    all += packets(arrival);
    if (arrival->first.interface == most.interface) on_its_port += packets(arrival);
  }
  if (on_its_port < least_share_of_one_port * all) return std::nullopt;
  return TcpFlow{ports.at(most.interface), ntohs(most.flow.destination_port), most.receive_queue,
                 most.hash != 0 ? std::optional{most.hash} : std::nullopt};
}

}  // namespace

PortNames port_names(const Snapshot& snapshot) {
  PortNames ports;
  for (const auto& [name, nic] : snapshot.nics) {
    if (!nic.is_loopback && nic.index != 0) ports[nic.index] = name;
  }
  return ports;
}

void add_arrivals(const Tallies& tallies, double seconds, const DiskOwners& owners, const PortNames& ports,
                  Activity& activity) {
  std::map<decltype(ordered({})), std::vector<const Arrival*>> by_flow;
  for (const Arrival& arrival : tallies.arrivals) {
    // A bridge hands a packet in a second time, as its own.
    if (ports.contains(arrival.first.interface)) by_flow[ordered(arrival.first.flow)].push_back(&arrival);
  }
  for (const auto& [flow, key] : tallies.flows) {
    const auto arrivals = by_flow.find(ordered(flow));
    const auto owner = owners.find(disk_name_of(key.disk));
    if (arrivals == by_flow.end() || owner == owners.end() || !activity.controllers.contains(owner->second)) continue;
    QueueActivity& queue = activity.controllers[owner->second].queues[QueueId{key.hardware_queue + 1U}];
    for (const Arrival* arrival : arrivals->second) {
      queue.arrived[CpuId{arrival->first.cpu}] += arrival->second.received / seconds;
    }
    queue.flow = main_flow(arrivals->second, ports);
  }
}

}  // namespace nvmebalance
