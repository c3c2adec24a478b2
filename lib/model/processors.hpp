#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/cpu_set.hpp"

namespace nvmebalance {

struct Cpu {
  std::optional<NodeId> node;
  // Each group is named by its lowest CPU.
  std::optional<CpuId> core, l2, l3, package;
  std::optional<CpuId> cluster;  // cores that share an L2, L3 tags or a bus, as the kernel groups them from 5.16
};

struct Node {
  NodeId id{};
  CpuSet cpus;  // as reported, so offline CPUs may be among them
  bool has_memory = true;
  std::map<NodeId, unsigned> distances;  // the firmware's figures, 10 to itself; may be empty
};

struct Processors {
  CpuSet online;
  CpuSet isolated;            // isolcpus (managed_irq too), nohz_full and isolated cpusets
  CpuSet reserved;            // kept clear of interrupts by default_smp_affinity or by irqbalance's banned CPUs
  std::map<CpuId, Cpu> cpus;  // the online ones
  std::vector<Node> nodes;    // by id; a kernel without NUMA has one, 0

  [[nodiscard]] const Node* find_node(NodeId id) const;
  [[nodiscard]] std::optional<NodeId> node_of(CpuId cpu) const;
  [[nodiscard]] CpuSet online_cpus_of(NodeId id) const;
};

}  // namespace nvmebalance
