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
    positions_.back() = {cpu.node && row_of.contains(*cpu.node) ? row_of[*cpu.node] : 0, cpu.core, cpu.l2,
                         cpu.cluster ? cpu.cluster : cpu.l2, cpu.l3};
  }
  keep_real_clusters(processors);
  name_domains(processors);
}

// Most firmware calls each core a cluster, and some the whole package. Only a group in between tells anything.
void Distances::keep_real_clusters(const Processors& processors) {
  CpuSet with_several_cores;
  CpuSet too_wide;
  for (const auto& [id, cpu] : processors.cpus) {
    const Position& here = position_of(id);
    if (!here.cluster) continue;
    const Position& first = position_of(*here.cluster);
    if (here.core.value_or(id) != first.core.value_or(*here.cluster)) with_several_cores.insert(*here.cluster);
    if (here.node != first.node || here.l3 != first.l3) too_wide.insert(*here.cluster);
  }
  const CpuSet real = with_several_cores - too_wide;
  for (Position& position : positions_) {
    if (position.cluster && !real.contains(*position.cluster)) position.cluster.reset();
  }
}

void Distances::name_domains(const Processors& processors) {
  const auto id_of = [](Level level, std::size_t index) {
    return DomainId{static_cast<unsigned>(levels * index + static_cast<std::size_t>(level))};
  };
  for (const auto& [id, cpu] : processors.cpus) {
    Position& here = positions_[number(id)];
    const DomainId node = id_of(Level::Node, here.node);
    const DomainId cache = here.l3 ? id_of(Level::Cache, number(*here.l3)) : node;
    const DomainId cluster = here.cluster ? id_of(Level::Cluster, number(*here.cluster)) : cache;
    here.domains = {id_of(Level::Core, number(here.core.value_or(id))), cluster, cache, node};
  }

  // Two levels are alike if each domain of one pairs with a single domain of the other.
  for (std::size_t level = 0; level + 1 < levels; ++level) {
    std::map<DomainId, DomainId> wider_of;
    std::map<DomainId, DomainId> narrower_of;
    is_distinct_[level] = std::ranges::any_of(processors.cpus, [&](const auto& entry) {
      const DomainId narrower = position_of(entry.first).domains[level];
      const DomainId wider = position_of(entry.first).domains[level + 1];
      return wider_of.try_emplace(narrower, wider).first->second != wider ||
             narrower_of.try_emplace(wider, narrower).first->second != narrower;
    });
  }
  is_distinct_.back() = spans(Level::Node, processors.online);
}

bool Distances::spans(Level level, const CpuSet& cpus) const {
  if (cpus.empty()) return false;
  const DomainId first = domain_of(level, cpus.front());
  return std::ranges::any_of(cpus, [&](CpuId cpu) { return domain_of(level, cpu) != first; });
}

double Distances::between(CpuId from, CpuId to) const {
  if (from == to) return 0;
  const Position& one = position_of(from);
  const Position& other = position_of(to);
  // Nodes are compared before caches, because two nodes share an L3 under sub-NUMA clustering.
  if (one.node != other.node) return node_distances_[one.node][other.node];
  if (one.core && one.core == other.core) return same_core;
  if (one.l2 && one.l2 == other.l2) return same_l2;
  if (one.cluster && one.cluster == other.cluster) return same_cluster;
  if (one.l3 && one.l3 == other.l3) return same_l3;
  return same_node;
}

const Distances::Position& Distances::position_of(CpuId cpu) const {
  return number(cpu) < positions_.size() ? positions_[number(cpu)] : nowhere_;
}

}  // namespace nvmebalance
