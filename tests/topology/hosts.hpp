#pragma once

#include <fmt/format.h>

#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "support/values.hpp"
#include "topology/device_node.hpp"

namespace nvmebalance {

// "1 bus likely"
inline std::string brief(const DeviceNode& node) {
  return fmt::format("{} {} {}", node.physical ? std::to_string(number(*node.physical)) : "?", name_of(node.source),
                     name_of(node.confidence));
}

inline const std::string unknown = "? none none";

inline DeviceNode first_controllers_node(const FakeHost& host, std::optional<NodeId> by_policy = {}) {
  const Snapshot snapshot = read_snapshot(host.root());
  return node_of(snapshot, snapshot.controllers.at(0), by_policy);
}

inline std::string answer(const FakeHost& host) { return brief(first_controllers_node(host)); }

// nvme0 at 0000:81:00.0, behind the bridge 0000:80:01.0, and nothing that names its node.
inline FakeHost host_with_hidden_node(const FakeMachine& machine = {}) {
  FakeHost host{machine};
  host.add_drive({.node = -1});
  return host;
}

}  // namespace nvmebalance
