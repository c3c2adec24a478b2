#pragma once

#include <optional>

#include "fs/directory_root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

constexpr const char* probe_directory = "/var/lib/nvmebalance/probes";

// What `probe` found, in one file for each slot. An answer holds only for the same
// drive in the same slot among the same nodes, so the controller needs its transport, address, serial and model.

[[nodiscard]] std::optional<NodeId> read_probed_node(const Root& root, const Controller& controller);

// Replaces the earlier answer; without a node, only removes it.
[[nodiscard]] Result<void> store_probed_node(const DirectoryRoot& root, const Controller& controller,
                                             std::optional<NodeId> node);

}  // namespace nvmebalance
