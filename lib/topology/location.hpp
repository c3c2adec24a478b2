#pragma once

#include <functional>
#include <set>

#include "discover/block/block_stack.hpp"
#include "topology/device_node.hpp"

namespace nvmebalance {

// The NVMe controllers under a path, and the part of the machine beside them.
struct Location {
  struct Drive {
    const Controller* controller = nullptr;  // in the snapshot
    DeviceNode node;
  };
  std::vector<Drive> drives;
  std::set<NodeId> nodes;                // those that are known, guesses included
  CpuSet cpus;                           // their online CPUs; for a node with none, those of the nearest that has some
  std::vector<std::string> other_disks;  // those that are not NVMe
  std::vector<std::string> dead_ends;

  // False if some drive's node is unknown, which leaves `cpus` empty.
  [[nodiscard]] bool is_known() const;
};

using NodeByPolicy = std::function<std::optional<NodeId>(const Controller&)>;

[[nodiscard]] Location locate(const Snapshot& snapshot, const BlockStack& stack, const NodeByPolicy& by_policy = {});

// The nearest node that has memory, which may be `node` itself.
[[nodiscard]] std::optional<NodeId> nearest_memory(const Processors& processors, NodeId node);

// How to start a command beside a location.
struct CommandPlacement {
  CpuSet cpus;                   // empty: leave the command as it is
  std::optional<NodeId> memory;  // the node to prefer; none if the CPUs span nodes, so that memory stays local
  std::string remark;            // what the user should know, if anything
};

// `usable` is what the caller may run on, less what the policy excludes.
[[nodiscard]] CommandPlacement place_near(const Processors& processors, const Location& location, const CpuSet& usable);

}  // namespace nvmebalance
