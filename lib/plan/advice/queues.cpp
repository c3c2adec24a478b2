#include "plan/advice/queues.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace nvmebalance {
namespace {

// As blk_mq_map_queues did before Linux 6.3. The first CPUs get a queue each. After them, each further core takes the
// next queue in turn, and its other threads share that. The worker of the n-th queue is on the n-th CPU.
bool interleaves_within_nodes(const Processors& processors, std::size_t queues) {
  std::vector<std::optional<NodeId>> node_of_queue;
  std::size_t turn = 0;
  for (const auto& [id, cpu] : processors.cpus) {
    if (node_of_queue.size() < queues) {
      node_of_queue.push_back(cpu.node);
    } else if (cpu.core.value_or(id) == id && node_of_queue[turn++ % queues] != cpu.node) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::optional<std::size_t> fewest_local_queues(const Snapshot& snapshot, bool worker_can_move) {
  const Processors& processors = snapshot.processors;
  const auto nodes = static_cast<std::size_t>(std::ranges::count_if(
      processors.nodes, [&](const Node& node) { return node.cpus.intersects(processors.online); }));
  if (nodes < 2) return std::nullopt;
  switch (snapshot.tcp_workers.layout) {
    case QueueLayout::ByNodeAndLocal: return nodes;
    // Queues are numbered node by node, in an order of nodes that is the kernel's own, and workers CPU by CPU.
    case QueueLayout::ByNode: return worker_can_move ? std::optional{nodes} : std::nullopt;
    case QueueLayout::Interleaved: break;
  }
  const auto cores = static_cast<std::size_t>(std::ranges::count_if(
      processors.cpus, [](const auto& entry) { return entry.second.core.value_or(entry.first) == entry.first; }));
  for (const std::size_t queues : {nodes, cores}) {
    if (queues > 0 && interleaves_within_nodes(processors, queues)) return queues;
  }
  return processors.online.size();
}

std::size_t queues_in_a_set(const Controller& controller) {
  CpuSet mapped;
  std::size_t queues = 0;
  for (const Queue& queue : controller.queues) {
    if (queue.cpus.intersects(mapped)) break;
    mapped |= queue.cpus;
    if (!queue.cpus.empty()) ++queues;
  }
  return queues;
}

std::string how_to_ask_for_queues(Connector connector, std::size_t queues) {
  switch (connector) {
    case Connector::DiscoveryConf:
      return fmt::format("put --nr-io-queues={} on its line in /etc/nvme/discovery.conf", queues);
    case Connector::ConfigJson:
      return fmt::format("set \"nr_io_queues\": {} for its ports in /etc/nvme/config.json", queues);
    case Connector::Stas: return fmt::format("set nr-io-queues={} for nvme-stas, in /etc/stas/stacd.conf", queues);
    case Connector::Csi:
      return fmt::format("have the CSI driver that attaches the volume connect with --nr-io-queues={}", queues);
    case Connector::Unknown: break;
  }
  return fmt::format("give --nr-io-queues={} to the script or unit that connects it", queues);
}

}  // namespace nvmebalance
