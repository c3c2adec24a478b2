#pragma once

#include <optional>
#include <set>
#include <span>

#include "base/ids.hpp"

namespace nvmebalance {

// Below this many requests a second, the way that the data takes is not worth an operator's time.
constexpr double least_notable_rate = 200;

// A load that mostly runs on one other node or socket than its device, and could run beside it.
struct RemoteLoad {
  std::optional<NodeId> node;  // none if it is spread over the nodes of a socket
  double share = 0;            // of the requests
  bool crosses_sockets = false;
};

// How far the data travels between the submitters and the drive, or for TCP the NIC. No interrupt or worker that moves
// changes this.
struct DataLocality {
  // Shares of the requests. None if the controller is idle, or if its node or its submitters are unknown.
  std::optional<double> same_node, same_socket;
  bool spans_nodes = false;  // its load is on a volume with drives or NICs on several nodes, so no node is better
  std::optional<RemoteLoad> remote;
};

struct ControllerPlan;
struct ControllerView;
struct PlanContext;

// The controllers whose load is on a volume that spans nodes.
[[nodiscard]] std::set<const ControllerView*> on_spanning_volumes(const PlanContext& context);

// Fills ControllerPlan::data. `plans` has one for each of the context's views.
void add_data_locality(const PlanContext& context, std::span<ControllerPlan> plans);

}  // namespace nvmebalance
