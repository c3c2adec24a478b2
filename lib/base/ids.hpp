#pragma once

namespace nvmebalance {

// Each is the kernel's own number, never an index into a container of ours.
enum class CpuId : unsigned {};
enum class NodeId : unsigned {};  // the kernel's -1 is an empty optional
enum class IrqId : unsigned {};
enum class QueueId : unsigned {};  // an NVMe qid

constexpr unsigned number(CpuId id) { return static_cast<unsigned>(id); }
constexpr unsigned number(NodeId id) { return static_cast<unsigned>(id); }
constexpr unsigned number(IrqId id) { return static_cast<unsigned>(id); }
constexpr unsigned number(QueueId id) { return static_cast<unsigned>(id); }

constexpr QueueId admin_queue{0};

// Input with a higher number is refused. Linux itself stops at 8,192 CPUs and 1,024 nodes.
constexpr CpuId highest_cpu{16383};
constexpr NodeId highest_node{4095};

}  // namespace nvmebalance
