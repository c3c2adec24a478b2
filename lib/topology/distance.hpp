#pragma once

#include <vector>

#include "model/processors.hpp"

namespace nvmebalance {

// How far apart two CPUs are, as what it costs to finish on one a request that the other submitted.
class Distances {
 public:
  static constexpr double same_core = 1;
  static constexpr double same_l2 = 2;
  static constexpr double same_l3 = 4;
  static constexpr double same_node = 10;  // another node is this plus the firmware's distance

  explicit Distances(const Processors& processors);

  [[nodiscard]] double between(CpuId from, CpuId to) const;
  [[nodiscard]] bool share_node(CpuId from, CpuId to) const { return between(from, to) <= same_node; }
  // A small number that the CPUs of one node share.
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
