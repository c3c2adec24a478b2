#include "plan/data_locality.hpp"

#include <algorithm>

#include "plan/context.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {
namespace {

// A load that the scheduler spreads over the whole machine stays below this on any one node or socket.
constexpr double most_of_the_load = 0.7;

using Sockets = std::map<NodeId, CpuId>;  // each named by its lowest CPU

// Leaves out a node that has no CPU, or CPUs of several sockets.
Sockets sockets_of_nodes(const Processors& processors) {
  std::map<NodeId, std::set<std::optional<CpuId>>> packages;
  for (const auto& [id, cpu] : processors.cpus) {
    if (cpu.node) packages[*cpu.node].insert(cpu.package);
  }
  Sockets sockets;
  for (const auto& [node, found] : packages) {
    if (found.size() == 1 && *found.begin()) sockets[node] = **found.begin();
  }
  return sockets;
}

// Empty if the socket of any of the nodes is unknown.
std::map<CpuId, double> shares_by_socket(const NodeShares& submitters, const Sockets& sockets) {
  std::map<CpuId, double> shares;
  for (const auto& [node, share] : submitters) {
    if (!sockets.contains(node)) return {};
    shares[sockets.at(node)] += share;
  }
  return shares;
}

DataLocality data_locality_of(const NodeShares& submitters, NodeId device, const Sockets& sockets) {
  DataLocality data{.same_node = submitters.contains(device) ? submitters.at(device) : 0};
  if (const auto node = leader(submitters, most_of_the_load); node && node != device) {
    data.remote = {node, submitters.at(*node)};
  }
  auto by_socket = shares_by_socket(submitters, sockets);
  if (by_socket.empty() || !sockets.contains(device)) return data;

  data.same_socket = by_socket[sockets.at(device)];
  for (const auto& [socket, share] : by_socket) {
    if (socket == sockets.at(device) || share < most_of_the_load) continue;
    if (!data.remote) data.remote = {.share = share};
    data.remote->crosses_sockets = true;
  }
  return data;
}

}  // namespace

// Requests are counted by controller and not by volume. So a controller that also has a volume on one node counts only
// if the spanning volume is busy on several nodes.
std::set<const ControllerView*> on_spanning_volumes(const PlanContext& context) {
  std::map<std::string_view, const ControllerView*> by_name;
  for (const ControllerView& view : context.views) by_name.emplace(view.controller->name, &view);

  std::set<const ControllerView*> spanning, busy_across_nodes, with_local_volume;
  for (const Volume& volume : context.snapshot.volumes.listed()) {
    std::vector<const ControllerView*> members;
    std::set<NodeId> nodes, busy_nodes;
    for (const std::string& name : volume.controllers) {
      const auto found = by_name.find(name);
      if (found == by_name.end()) continue;
      const ControllerView& view = *members.emplace_back(found->second);
      if (!view.node.physical || !(view.is_busy() || view.controller->can_carry_io())) continue;
      nodes.insert(*view.node.physical);
      if (view.is_busy()) busy_nodes.insert(*view.node.physical);
    }
    (nodes.size() > 1 ? spanning : with_local_volume).insert(members.begin(), members.end());
    if (busy_nodes.size() > 1) busy_across_nodes.insert(members.begin(), members.end());
  }
  std::erase_if(spanning, [&](const ControllerView* view) {
    return with_local_volume.contains(view) && !busy_across_nodes.contains(view);
  });
  return spanning;
}

void add_data_locality(const PlanContext& context, std::span<ControllerPlan> plans) {
  if (std::ranges::none_of(context.views, &ControllerView::is_busy)) return;
  const Processors& processors = context.processors;
  const Sockets sockets = sockets_of_nodes(processors);
  const auto spanning = on_spanning_volumes(context);
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const ControllerView& view = context.views[index];
    const NodeShares& submitters = plans[index].submitters_by_node;
    DataLocality& data = plans[index].data;
    if (view.node.is_trusted() && view.node.physical && !submitters.empty()) {
      data = data_locality_of(submitters, *view.node.physical, sockets);
    }
    data.spans_nodes = spanning.contains(&view);
    if (!data.remote) continue;
    const bool has_cpus_beside = !(processors.online_cpus_of(*view.node.physical) - processors.isolated).empty();
    if (data.spans_nodes || view.rate < least_notable_rate || !has_cpus_beside || !view.is_ours()) data.remote.reset();
  }
}

}  // namespace nvmebalance
