#pragma once

#include <array>
#include <vector>

#include "model/processors.hpp"

namespace nvmebalance {

// The ways to group CPUs, from the narrowest. `Cache` is the L3.
enum class Level { Core, Cluster, Cache, Node };

// One group of CPUs at some level. Ids can only be compared.
enum class DomainId : unsigned {};

// The distance between two CPUs: the relative cost of finishing a request on one when the other submitted it.
class Distances {
 public:
  static constexpr double same_core = 1;
  static constexpr double same_l2 = 2;
  static constexpr double same_cluster = 3;
  static constexpr double same_l3 = 4;
  static constexpr double same_node = 10;  // another node is this plus the firmware's distance

  explicit Distances(const Processors& processors);

  [[nodiscard]] double between(CpuId from, CpuId to) const;
  [[nodiscard]] bool share_node(CpuId from, CpuId to) const { return between(from, to) <= same_node; }
  // A dense index of the CPU's node, for use in arrays. It is not the kernel's node number.
  [[nodiscard]] std::size_t node_index(CpuId cpu) const { return position_of(cpu).node; }
  // A CPU whose L3 is unknown gets its node's domain for that level, and one that is in no cluster of several cores
  // gets its L3's.
  [[nodiscard]] DomainId domain_of(Level level, CpuId cpu) const {
    return position_of(cpu).domains[static_cast<std::size_t>(level)];
  }
  [[nodiscard]] bool spans(Level level, const CpuSet& cpus) const;
  // Whether the level groups the CPUs in another way than the next wider one.
  [[nodiscard]] bool has(Level level) const { return is_distinct_[static_cast<std::size_t>(level)]; }

 private:
  static constexpr std::size_t levels = 4;

  struct Position {
    std::size_t node = 0;  // a row of node_distances_; row 0 is for CPUs in no node
    std::optional<CpuId> core, l2, cluster, l3;
    std::array<DomainId, levels> domains{};
  };
  void keep_real_clusters(const Processors& processors);
  void name_domains(const Processors& processors);
  [[nodiscard]] const Position& position_of(CpuId cpu) const;

  std::vector<Position> positions_;  // by CPU number
  Position nowhere_;
  std::vector<std::vector<double>> node_distances_;
  std::array<bool, levels> is_distinct_{};
};

}  // namespace nvmebalance
