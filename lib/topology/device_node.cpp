#include "topology/device_node.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "topology/pci_evidence.hpp"

namespace nvmebalance {
namespace {

// A partial capture of a larger machine may also list only one node, so the device and the CPUs must agree with that.
bool is_on_the_only_node(const Processors& processors, const PciFunction& function) {
  if (processors.nodes.size() != 1) return false;
  const Node& node = processors.nodes.front();
  const int reported = function.reported_node.value_or(-1);
  return (reported < 0 || NodeId{static_cast<unsigned>(reported)} == node.id) &&
         (node.cpus.empty() || node.cpus.covers(processors.online));
}

DeviceNode node_by_best_evidence(const Snapshot& snapshot, const PciFunction& function, std::optional<NodeId> probed) {
  if (is_on_the_only_node(snapshot.processors, function)) {
    return {snapshot.processors.nodes.front().id, NodeSource::SingleNode, Confidence::Certain,
            "the machine has one node"};
  }
  DeviceNode kernel = node_by_kernel(snapshot, function);
  if (kernel.physical) return kernel;

  DeviceNode found = node_by_bus(snapshot, function);
  if (!found.physical) found = node_by_firmware(snapshot, function);
  if (!found.physical && probed && snapshot.processors.find_node(*probed) != nullptr) {
    found = {probed, NodeSource::Probe, Confidence::Likely, "a probe found reads fastest from there"};
  }
  if (!found.physical) found = node_by_bus_number(snapshot, function);
  if (!found.physical) return kernel;
  if (function.reported_node >= 0) found.evidence += "; " + kernel.evidence;
  return found;
}

// The PCI function's numa_node is preferred to `reported`, the class device's copy, which a driver may have altered.
PciFunction function_at(const PciTree& tree, const std::string& address, std::optional<int> reported) {
  PciFunction function = tree.functions.contains(address) ? tree.functions.at(address) : PciFunction{address};
  if (!function.reported_node) function.reported_node = reported;
  return function;
}

// Any port of a bond may carry the connection, so all must agree.
DeviceNode node_of_ports(const Snapshot& snapshot, const Connection& connection) {
  if (connection.net_namespace == NetNamespace::Other) {
    return {.evidence = "its sockets are not here, so it was connected from another network namespace"};
  }
  if (connection.net_namespace == NetNamespace::Unknown) {
    return {.evidence = "its sockets cannot be identified, so it may be connected from another network namespace"};
  }
  DeviceNode agreed{.evidence = "the NIC that carries it is unknown"};
  for (const auto& port : connection.ports) {
    const auto nic = snapshot.nics.find(port);
    const DeviceNode node =
        nic == snapshot.nics.end() ? DeviceNode{.evidence = "cannot be read"} : node_of(snapshot, nic->second);
    const auto evidence = fmt::format("{}: {}", port, node.evidence);
    if (!node.physical) return {.evidence = evidence};
    if (agreed.physical && agreed.physical != node.physical) {
      return {.evidence = fmt::format("the ports of {} are on nodes {} and {}", connection.interface,
                                      number(*agreed.physical), number(*node.physical))};
    }
    const bool is_weakest = !agreed.physical || node.confidence > agreed.confidence;
    if (is_weakest) agreed = {node.physical, NodeSource::Nic, node.confidence, evidence};
  }
  return agreed;
}

}  // namespace

std::string_view name_of(NodeSource source) {
  switch (source) {
    case NodeSource::Policy: return "policy";
    case NodeSource::SingleNode: return "single-node";
    case NodeSource::Kernel: return "kernel";
    case NodeSource::Nic: return "nic";
    case NodeSource::Bus: return "bus";
    case NodeSource::Firmware: return "firmware";
    case NodeSource::Probe: return "probe";
    case NodeSource::BusNumber: return "bus-number";
    case NodeSource::None: break;
  }
  return "none";
}

std::string_view name_of(Confidence confidence) {
  switch (confidence) {
    case Confidence::Certain: return "certain";
    case Confidence::Likely: return "likely";
    case Confidence::Guess: return "guess";
    case Confidence::None: break;
  }
  return "none";
}

DeviceNode node_of(const Snapshot& snapshot, const Controller& controller, std::optional<NodeId> by_policy) {
  if (by_policy && snapshot.processors.find_node(*by_policy) != nullptr) {
    return {by_policy, NodeSource::Policy, Confidence::Certain, "a rule in the policy says so"};
  }
  // A TCP controller is not a physical device, so its numa_node means nothing.
  const auto reported = controller.connection ? std::nullopt : controller.reported_node;
  DeviceNode own =
      node_by_best_evidence(snapshot, function_at(snapshot.pci, controller.address, reported), controller.probed_node);
  if (own.physical || !controller.connection) return own;
  DeviceNode node = node_of_ports(snapshot, *controller.connection);
  if (node.physical && !controller.is_live()) {
    node.confidence = std::max(node.confidence, Confidence::Likely);
    node.evidence += ", if it reconnects from this network namespace";
  }
  return node;
}

DeviceNode node_of(const Snapshot& snapshot, const Nic& nic) {
  DeviceNode node = node_of(snapshot, function_at(snapshot.pci, nic.pci_address, nic.reported_node));
  if (node.physical) return node;
  if (nic.is_loopback) return {.evidence = "loopback is on no node"};
  if (nic.irq_node) node.evidence += fmt::format("; its interrupts hint at node {}", number(*nic.irq_node));
  return node;
}

DeviceNode node_of(const Snapshot& snapshot, const PciFunction& function) {
  return node_by_best_evidence(snapshot, function, std::nullopt);
}

std::optional<NodeId> effective_node(const DeviceNode& node, std::optional<NodeId> submits_most) {
  return node.is_trusted() || !submits_most ? node.physical : submits_most;
}

}  // namespace nvmebalance
