#pragma once

#include <optional>
#include <string_view>

#include "fs/directory_root.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

constexpr const char* probe_directory = "/var/lib/nvmebalance/probes";

// The files with this prefix hold a target's queue cap. Both their names and their content identify the target.
constexpr std::string_view queue_cap_prefix = "/var/lib/nvmebalance/probes/tcp-";

// The node that `probe` measured for a PCIe drive. It holds only for the same drive in the same slot among the same
// nodes, so the controller needs its transport, address, serial and model.
[[nodiscard]] std::optional<NodeId> read_probed_node(const Root& root, const Controller& controller);

// Replaces the earlier answer; without a node, only removes it.
[[nodiscard]] Result<void> store_probed_node(const DirectoryRoot& root, const Controller& controller,
                                             std::optional<NodeId> node);

// The most I/O queues that a TCP controller's target said it grants. It holds for every controller with the same
// target address, port and subsystem NQN, whatever its number.
[[nodiscard]] std::optional<unsigned> read_queue_cap(const Root& root, const Controller& controller);
[[nodiscard]] Result<void> store_queue_cap(const DirectoryRoot& root, const Controller& controller, unsigned cap);

}  // namespace nvmebalance
