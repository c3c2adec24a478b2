#include "model/processors.hpp"

#include <algorithm>

namespace nvmebalance {

const Node* Processors::find_node(NodeId id) const {
  const auto found = std::ranges::find(nodes, id, &Node::id);
  return found == nodes.end() ? nullptr : &*found;
}

std::optional<NodeId> Processors::node_of(CpuId cpu) const {
  const auto found = cpus.find(cpu);
  return found == cpus.end() ? std::nullopt : found->second.node;
}

CpuSet Processors::online_cpus_of(NodeId id) const {
  const Node* node = find_node(id);
  return node == nullptr ? CpuSet{} : node->cpus & online;
}

}  // namespace nvmebalance
