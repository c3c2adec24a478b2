#include "plan/shares.hpp"

#include <algorithm>
#include <set>

namespace nvmebalance {

double total(const CpuRates& rates) {
  double sum = 0;
  for (const auto& [cpu, rate] : rates) sum += rate;
  return sum;
}

CpuSet cpus_of(const CpuRates& rates) {
  CpuSet cpus;
  for (const auto& [cpu, rate] : rates) cpus.insert(cpu);
  return cpus;
}

CpuSet main_cpus(const CpuRates& rates) {
  constexpr double least_share_of_busiest = 0.02;
  double most = 0;
  for (const auto& [cpu, rate] : rates) most = std::max(most, rate);
  CpuSet cpus;
  for (const auto& [cpu, rate] : rates) {
    if (rate >= least_share_of_busiest * most) cpus.insert(cpu);
  }
  return cpus;
}

CpuRates evenly(const CpuSet& cpus, double rate) {
  CpuRates rates;
  const auto count = static_cast<double>(cpus.size());
  for (const CpuId cpu : cpus) rates.emplace_hint(rates.end(), cpu, rate / count);
  return rates;
}

void add(CpuRates& sum, const CpuRates& more, double factor) {
  for (const auto& [cpu, rate] : more) sum[cpu] += rate * factor;
}

double share_outside(const CpuRates& rates, const CpuSet& cpus) {
  WeightedMean mean;
  for (const auto& [cpu, rate] : rates) mean.add(cpus.contains(cpu) ? 0 : 1, rate);
  return mean.value().value_or(0);
}

NodeShares by_node(const Processors& processors, const CpuRates& rates) {
  NodeShares shares;
  for (const auto& [cpu, rate] : rates) {
    if (const auto node = processors.node_of(cpu); node && rate > 0) shares[*node] += rate;
  }
  double sum = 0;
  for (const auto& [node, rate] : shares) sum += rate;
  for (auto& [node, rate] : shares) rate /= sum;
  return shares;
}

bool spans_nodes(const Processors& processors, const CpuSet& cpus) {
  if (cpus.empty()) return false;
  const auto first = processors.node_of(cpus.front());
  return !first || std::ranges::any_of(cpus, [&](CpuId cpu) { return processors.node_of(cpu) != first; });
}

bool nodes_share_a_cache(const Processors& processors, const CpuSet& one, const CpuSet& other) {
  const auto caches_and_nodes = [&](const CpuSet& cpus) {
    std::set<std::pair<CpuId, NodeId>> pairs;
    for (const CpuId id : cpus& processors.online) {
      const auto cpu = processors.cpus.find(id);
      if (cpu != processors.cpus.end() && cpu->second.l3 && cpu->second.node) {
        pairs.emplace(*cpu->second.l3, *cpu->second.node);
      }
    }
    return pairs;
  };
  const auto others = caches_and_nodes(other);
  return std::ranges::any_of(caches_and_nodes(one), [&](const auto& mine) {
    return std::ranges::any_of(others,
                               [&](const auto& its) { return its.first == mine.first && its.second != mine.second; });
  });
}

std::optional<NodeId> leader(const NodeShares& shares, double least) {
  const auto most = std::ranges::max_element(shares, {}, &NodeShares::value_type::second);
  if (most == shares.end() || most->second < least) return std::nullopt;
  return most->first;
}

double overlap(const NodeShares& one, const NodeShares& other) {
  double chance = 0;
  for (const auto& [node, share] : one) {
    if (const auto same = other.find(node); same != other.end()) chance += share * same->second;
  }
  return std::min(chance, 1.0);
}

}  // namespace nvmebalance
