#include "topology/location.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace nvmebalance {
namespace {

// Of equally near nodes, the one with the lowest number wins.
std::optional<NodeId> nearest_node_that(const Processors& processors, NodeId from, const auto& qualifies) {
  const Node* origin = processors.find_node(from);
  if (origin == nullptr) return std::nullopt;
  if (qualifies(*origin)) return from;
  std::optional<NodeId> nearest;
  unsigned least = std::numeric_limits<unsigned>::max();
  for (const auto& [id, distance] : origin->distances) {
    const Node* node = processors.find_node(id);
    if (node == nullptr || !qualifies(*node) || distance >= least) continue;
    nearest = id;
    least = distance;
  }
  return nearest;
}

bool carries(const Controller& controller, const std::string& name, const std::string& path) {
  return (!controller.path.empty() && (path + '/').starts_with(controller.path + '/')) ||
         std::ranges::any_of(controller.disks, [&](const Disk& disk) { return disk.head == name; });
}

}  // namespace

bool Location::is_known() const {
  return std::ranges::all_of(drives, [](const Drive& drive) { return drive.node.physical.has_value(); });
}

Location locate(const Snapshot& snapshot, const BlockStack& stack, const NodeByPolicy& by_policy) {
  Location location{.dead_ends = stack.dead_ends};
  auto others = stack.disks;
  for (const Controller& controller : snapshot.controllers) {
    const auto is_carried = [&](const auto& disk) { return carries(controller, disk.first, disk.second); };
    if (std::ranges::none_of(stack.disks, is_carried)) continue;
    std::erase_if(others, is_carried);
    const auto node = node_of(snapshot, controller, by_policy ? by_policy(controller) : std::nullopt);
    if (node.physical) location.nodes.insert(*node.physical);
    location.drives.push_back({&controller, node});
  }
  for (const auto& [name, path] : others) location.other_disks.push_back(name);
  if (!location.is_known()) return location;

  const Processors& processors = snapshot.processors;
  const auto has_cpus = [&](const Node& node) { return node.cpus.intersects(processors.online); };
  for (const NodeId node : location.nodes) {
    if (const auto near = nearest_node_that(processors, node, has_cpus)) {
      location.cpus |= processors.online_cpus_of(*near);
    }
  }
  return location;
}

std::optional<NodeId> nearest_memory(const Processors& processors, NodeId node) {
  return nearest_node_that(processors, node, [](const Node& candidate) { return candidate.has_memory; });
}

CommandPlacement place_near(const Processors& processors, const Location& location, const CpuSet& usable) {
  const auto unpinned = [](const std::string& why) { return CommandPlacement{.remark = why + "; running unpinned"}; };
  if (location.drives.empty()) return unpinned("not on an NVMe drive");
  CommandPlacement placement{.cpus = (location.cpus & usable) - processors.isolated};
  for (const auto& [controller, node] : location.drives) {
    if (!node.physical) return unpinned(fmt::format("the node of {} is unknown", controller->label()));
    if (!node.is_trusted()) placement.remark = fmt::format("the node of {} is a guess", controller->label());
  }
  if (placement.cpus.empty()) return unpinned("no CPU beside it is allowed");
  if (location.nodes.size() == 1) {
    placement.memory = nearest_memory(processors, *location.nodes.begin());
  } else {
    placement.remark = fmt::format("spans {} nodes; running on CPUs {}", location.nodes.size(), placement.cpus.list());
  }
  return placement;
}

}  // namespace nvmebalance
