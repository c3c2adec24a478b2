#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>

#include "topology/distance.hpp"

namespace nvmebalance {

// A NIC's receive queue with its vector, and the transmit queue of the same number.
struct Channel {
  unsigned queue = 0;
  CpuSet at;       // where its vector fires
  CpuSet senders;  // the CPUs that XPS maps to it
  bool is_movable = false;
  bool is_held = false;        // we have placed it, perhaps for a flow that is idle now
  std::optional<CpuId> claim;  // the CPU that match_channels gives it to
};

// The flows that should arrive on one CPU.
struct ChannelDemand {
  double weight = 0;
  std::set<unsigned> queues;   // on which they arrive now
  Channel* channel = nullptr;  // what match_channels gives them; null if there is none on their node
};

// Gives each CPU a channel of its own, with as few writes as it can. If there are too few, each node gets one first,
// then each L3, and the other CPUs share the nearest.
void match_channels(std::map<CpuId, ChannelDemand>& demands, std::span<Channel> channels, const Distances& distances);

}  // namespace nvmebalance
