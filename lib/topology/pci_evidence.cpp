#include "topology/pci_evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

std::optional<NodeId> online_node(const Processors& processors, std::optional<int> reported) {
  if (!reported || *reported < 0) return std::nullopt;
  const NodeId node{static_cast<unsigned>(*reported)};
  return processors.find_node(node) != nullptr ? std::optional{node} : std::nullopt;
}

std::vector<NodeId> nodes_touching(const Processors& processors, const CpuSet& cpus) {
  std::vector<NodeId> nodes;
  for (const Node& node : processors.nodes) {
    if (node.cpus.intersects(cpus)) nodes.push_back(node.id);
  }
  return nodes;
}

std::vector<const PciFunction*> bridges_above(const PciTree& tree, const PciFunction& function) {
  std::vector<const PciFunction*> bridges;
  for (const auto& address : function.bridges) {
    if (tree.functions.contains(address)) bridges.push_back(&tree.functions.at(address));
  }
  return bridges;
}

CpuSet root_bus_cpus(const PciTree& tree, const PciFunction& function) {
  const auto found = tree.root_bus_cpus.find(function.root_bus);
  return found == tree.root_bus_cpus.end() ? CpuSet{} : found->second;
}

// Hyper-V gives each device a root bus of its own, and both read 0 when the host names no node.
bool is_on_hyperv(const PciFunction& function) {
  return function.path.find("/VMBUS:") != std::string::npos || function.path.find("/MSFT1000:") != std::string::npos;
}

// Until late 2023, nvme-pci replaced -1 with the first node that has memory.
bool could_be_made_up(const Processors& processors, NodeId node) {
  const auto first = std::ranges::find_if(processors.nodes, &Node::has_memory);
  return node == NodeId{0} || (first != processors.nodes.end() && node == first->id);
}

bool may_be_a_drive(const PciFunction& function) { return function.is_nvme() || !function.class_code; }

bool is_garbled(const Snapshot& snapshot, const PciFunction& bridge) {
  return !bridge.reported_node && std::ranges::any_of(snapshot.warnings, [&](const Error& warning) {
    return std::string_view{warning.where}.substr(0, warning.where.rfind('/')).ends_with(bridge.address);
  });
}

bool siblings_report_no_node(const PciTree& tree, const PciFunction& function) {
  bool any = false;
  for (const auto& [address, sibling] : tree.functions) {
    if (sibling.root_bus != function.root_bus || may_be_a_drive(sibling) || !sibling.reported_node) continue;
    if (*sibling.reported_node >= 0) return false;
    any = true;
  }
  return any;
}

// Why the function cannot be on the node that it reports; empty if it can.
std::string objection_to(const Snapshot& snapshot, const PciFunction& function, NodeId node) {
  if (is_on_hyperv(function)) return node == NodeId{0} ? "Hyper-V says so when it does not know" : "";
  if (!could_be_made_up(snapshot.processors, node)) return {};
  bool a_bridge_agrees = false;
  for (const PciFunction* bridge : bridges_above(snapshot.pci, function)) {
    if (is_garbled(snapshot, *bridge)) return fmt::format("the node of the bridge {} is garbled", bridge->address);
    a_bridge_agrees |= bridge->reported_node == function.reported_node;
    if (bridge->reported_node && bridge->reported_node != function.reported_node) {
      return fmt::format("the bridge {} reports {}", bridge->address, *bridge->reported_node);
    }
  }
  const auto bus_nodes = nodes_touching(snapshot.processors, root_bus_cpus(snapshot.pci, function));
  if (bus_nodes.empty() && !a_bridge_agrees && may_be_a_drive(function) && !function.root_bus.empty() &&
      siblings_report_no_node(snapshot.pci, function)) {
    return fmt::format("the other devices on root bus {} report -1", function.root_bus);
  }
  if (bus_nodes.empty() || bus_nodes == std::vector{node}) return {};
  return fmt::format("root bus {} is {}", function.root_bus, bus_nodes.size() > 1 ? "on no node" : "on another");
}

DeviceNode node_by_siblings(const Snapshot& snapshot, const PciFunction& function) {
  // A hypervisor may put devices from different nodes on one root bus.
  if (function.root_bus.empty() || snapshot.pci.platform == Platform::Guest) return {};
  DeviceNode agreed;
  for (const auto& [address, sibling] : snapshot.pci.functions) {
    if (sibling.root_bus != function.root_bus || address == function.address) continue;
    const auto node = online_node(snapshot.processors, sibling.reported_node);
    if (!node || (may_be_a_drive(sibling) && could_be_made_up(snapshot.processors, *node))) continue;
    if (!node_by_kernel(snapshot, sibling).physical) continue;
    if (agreed.physical && agreed.physical != node) return {};
    if (!agreed.physical) {
      agreed = {node, NodeSource::Bus, Confidence::Likely, fmt::format("{} on the same root bus reports it", address)};
    }
  }
  return agreed;
}

// Leaves out the buses that hold only a processor's own registers.
std::set<std::string> root_buses_with_slots(const PciTree& tree) {
  std::set<std::string> buses;
  for (const auto& [address, function] : tree.functions) {
    const bool is_port = function.class_code && *function.class_code >> 8 == 0x0604;
    if (is_port || function.may_carry_io()) buses.insert(function.root_bus);
  }
  return buses;
}

bool has_two_sockets_of_one_node(const Processors& processors) {
  std::set<CpuId> packages;
  for (const auto& [id, cpu] : processors.cpus) {
    if (cpu.package) packages.insert(*cpu.package);
  }
  return processors.nodes.size() == 2 && (packages.empty() || packages.size() == 2) &&
         std::ranges::none_of(processors.nodes, [](const Node& node) { return node.cpus.empty(); });
}

}  // namespace

DeviceNode node_by_kernel(const Snapshot& snapshot, const PciFunction& function) {
  const int reported = function.reported_node.value_or(-1);
  if (reported < 0) return {.evidence = "the kernel reports no node"};
  const auto node = online_node(snapshot.processors, reported);
  if (!node) return {.evidence = fmt::format("the kernel reports node {}, which is not online", reported)};
  if (const auto objection = objection_to(snapshot, function, *node); !objection.empty()) {
    return {.evidence = fmt::format("the kernel's node {} looks made up: {}", reported, objection)};
  }
  return {node, NodeSource::Kernel, Confidence::Certain, "the kernel reports it"};
}

DeviceNode node_by_bus(const Snapshot& snapshot, const PciFunction& function) {
  if (is_on_hyperv(function)) return {};
  for (const PciFunction* bridge : bridges_above(snapshot.pci, function)) {
    if (const auto node = online_node(snapshot.processors, bridge->reported_node)) {
      return {node, NodeSource::Bus, Confidence::Likely, fmt::format("the bridge {} reports it", bridge->address)};
    }
  }
  // A bus without a node lists every CPU. That is no evidence, even if all CPUs are on one node.
  const CpuSet cpus = root_bus_cpus(snapshot.pci, function);
  const auto nodes = nodes_touching(snapshot.processors, cpus);
  if (nodes.size() == 1 && !cpus.covers(snapshot.processors.online)) {
    return {nodes[0], NodeSource::Bus, Confidence::Likely,
            fmt::format("root bus {} lists its CPUs", function.root_bus)};
  }
  return node_by_siblings(snapshot, function);
}

DeviceNode node_by_firmware(const Snapshot& snapshot, const PciFunction& function) {
  CpuSet agreed = snapshot.processors.online;
  const FirmwareClaim* narrowest = nullptr;
  for (const FirmwareClaim& claim : snapshot.pci.firmware) {
    if (claim.device != function.address && claim.device != function.root_bus &&
        std::ranges::count(function.bridges, claim.device) == 0) {
      continue;
    }
    agreed &= claim.cpus;
    if (narrowest == nullptr || claim.cpus.size() < narrowest->cpus.size()) narrowest = &claim;
  }
  // This finds no node if the tables disagree, and several if they name a die that is split into nodes.
  const auto nodes = nodes_touching(snapshot.processors, agreed);
  if (narrowest == nullptr || nodes.size() != 1) return {};
  return {nodes[0], NodeSource::Firmware, Confidence::Likely,
          fmt::format("{} puts {} there", narrowest->table, narrowest->device)};
}

// Firmware for two x86 sockets gives each one half of the bus numbers. With more nodes the habit is right only half
// the time, and in a guest the numbers are whatever somebody typed.
DeviceNode node_by_bus_number(const Snapshot& snapshot, const PciFunction& function) {
  if (snapshot.pci.platform != Platform::BareMetalX86 || !has_two_sockets_of_one_node(snapshot.processors)) return {};
  constexpr std::string_view first_domain = "0000:";
  const auto is_in_first_domain = [&](const std::string& bus) { return bus.starts_with(first_domain); };
  const auto buses = root_buses_with_slots(snapshot.pci);
  if (buses.size() < 2 || !std::ranges::all_of(buses, is_in_first_domain) || !buses.contains(function.root_bus)) {
    return {};
  }
  const bool is_upper = parse_number<unsigned>(function.root_bus.substr(first_domain.size()), 16) >= 0x80U;
  return {
      snapshot.processors.nodes[is_upper ? 1 : 0].id, NodeSource::BusNumber, Confidence::Guess,
      fmt::format("root bus {} is in the {} half of the bus numbers", function.root_bus, is_upper ? "upper" : "lower")};
}

}  // namespace nvmebalance
