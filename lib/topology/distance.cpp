#include "topology/distance.hpp"

#include <algorithm>

namespace nvmebalance {

Distances::Distances(const Processors& processors) {
  constexpr unsigned usual_remote_distance = 20;
  const auto rows = processors.nodes.size() + 1;
  node_distances_.assign(rows, std::vector<double>(rows, same_node + usual_remote_distance));

  std::map<NodeId, std::size_t> row_of;
  for (const Node& node : processors.nodes) row_of.emplace(node.id, row_of.size() + 1);
  for (const Node& node : processors.nodes) {
    for (const auto& [other, distance] : node.distances) {
      // Some firmware gives every node the local distance, yet another node must still cost more.
      if (row_of.contains(other)) node_distances_[row_of[node.id]][row_of[other]] = same_node + std::max(distance, 11U);
    }
  }

  for (const auto& [id, cpu] : processors.cpus) {
    positions_.resize(number(id) + 1);
    positions_.back() = {cpu.node && row_of.contains(*cpu.node) ? row_of[*cpu.node] : 0, cpu.core, cpu.l2, cpu.l3};
  }
}

double Distances::between(CpuId from, CpuId to) const {
  if (from == to) return 0;
  const Position& one = position_of(from);
  const Position& other = position_of(to);
  // Nodes are compared before caches, because two nodes share an L3 under sub-NUMA clustering.
  if (one.node != other.node) return node_distances_[one.node][other.node];
  if (one.core && one.core == other.core) return same_core;
  if (one.l2 && one.l2 == other.l2) return same_l2;
  if (one.l3 && one.l3 == other.l3) return same_l3;
  return same_node;
}

const Distances::Position& Distances::position_of(CpuId cpu) const {
  return number(cpu) < positions_.size() ? positions_[number(cpu)] : nowhere_;
}

}  // namespace nvmebalance
