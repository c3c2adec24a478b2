#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/snapshot.hpp"

namespace nvmebalance {

enum class NodeSource { Policy, SingleNode, Kernel, Nic, Bus, Firmware, Probe, BusNumber, None };
enum class Confidence { Certain, Likely, Guess, None };

[[nodiscard]] std::string_view name_of(NodeSource source);
[[nodiscard]] std::string_view name_of(Confidence confidence);

// Where a device physically is, and how we know.
struct DeviceNode {
  std::optional<NodeId> physical;
  NodeSource source = NodeSource::None;
  Confidence confidence = Confidence::None;
  std::string evidence;  // a phrase for the operator: "the bridge 0000:80:01.0 reports it"

  [[nodiscard]] bool is_trusted() const {
    return confidence == Confidence::Certain || confidence == Confidence::Likely;
  }
};

// `by_policy` counts only if the machine has that node.
[[nodiscard]] DeviceNode node_of(const Snapshot& snapshot, const Controller& controller,
                                 std::optional<NodeId> by_policy = {});
[[nodiscard]] DeviceNode node_of(const Snapshot& snapshot, const Nic& nic);
[[nodiscard]] DeviceNode node_of(const Snapshot& snapshot, const PciFunction& function);

// The node to work on: a trusted answer, else the one that submits most, else a guess. None means all of them.
[[nodiscard]] std::optional<NodeId> effective_node(const DeviceNode& node, std::optional<NodeId> submits_most);

}  // namespace nvmebalance
