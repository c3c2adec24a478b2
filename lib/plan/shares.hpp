#pragma once

#include <map>
#include <optional>

#include "model/activity.hpp"
#include "model/processors.hpp"

namespace nvmebalance {

using NodeShares = std::map<NodeId, double>;

[[nodiscard]] double total(const CpuRates& rates);
[[nodiscard]] CpuSet cpus_of(const CpuRates& rates);
// The CPUs that do a fair part of the work. Counting every stray request would make a list that says nothing.
[[nodiscard]] CpuSet main_cpus(const CpuRates& rates);
[[nodiscard]] CpuRates evenly(const CpuSet& cpus, double rate = 1);
void add(CpuRates& sum, const CpuRates& more, double factor = 1);

// The share of the rates that falls on other CPUs than these.
[[nodiscard]] double share_outside(const CpuRates& rates, const CpuSet& cpus);

// Each node's share of the rates. CPUs that are in no node are left out.
[[nodiscard]] NodeShares by_node(const Processors& processors, const CpuRates& rates);
// Whether the CPUs lie in several nodes. It is also true if the node of any of them is unknown.
[[nodiscard]] bool spans_nodes(const Processors& processors, const CpuSet& cpus);
// Whether a CPU of one set shares its L3 with one of the other set on another node, as with sub-NUMA clustering.
[[nodiscard]] bool nodes_share_a_cache(const Processors& processors, const CpuSet& one, const CpuSet& other);

// The node with the largest share, if that is at least `least`.
[[nodiscard]] std::optional<NodeId> leader(const NodeShares& shares, double least = 0);

// The chance that one event of each kind falls on the same node.
[[nodiscard]] double overlap(const NodeShares& one, const NodeShares& other);

class WeightedMean {
 public:
  void add(double value, double weight) {
    sum_ += value * weight;
    weight_ += weight;
  }
  [[nodiscard]] std::optional<double> value() const {
    return weight_ > 0 ? std::optional{sum_ / weight_} : std::nullopt;
  }

 private:
  double sum_ = 0;
  double weight_ = 0;
};

}  // namespace nvmebalance
