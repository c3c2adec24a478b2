#pragma once

#include <vector>

#include "model/processors.hpp"

namespace nvmebalance {

// The distance between two CPUs: the relative cost of finishing a request on one when the other submitted it.
class Distances {
 public:
  static constexpr double same_core = 1;
  static constexpr double same_l2 = 2;
  static constexpr double same_l3 = 4;
  static constexpr double same_node = 10;  // another node is this plus the firmware's distance

  explicit Distances(const Processors& processors);

  [[nodiscard]] double between(CpuId from, CpuId to) const;
  [[nodiscard]] bool share_node(CpuId from, CpuId to) const { return between(from, to) <= same_node; }
  // A dense index of the CPU's node, for use in arrays. It is not the kernel's node number.
  [[nodiscard]] std::size_t node_index(CpuId cpu) const { return position_of(cpu).node; }

 private:
  struct Position {
    std::size_t node = 0;  // a row of node_distances_; row 0 is for CPUs in no node
    std::optional<CpuId> core, l2, l3;
  };
  [[nodiscard]] const Position& position_of(CpuId cpu) const;

  std::vector<Position> positions_;  // by CPU number
  Position nowhere_;
  std::vector<std::vector<double>> node_distances_;
};

}  // namespace nvmebalance
