#include "topology/probe.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "topology/location.hpp"

namespace nvmebalance {
namespace {

enum class InterruptLands { Elsewhere, OnItsNode, OnItsCpu };

InterruptLands where_interrupt_lands(const Snapshot& snapshot, const Controller& controller, CpuId cpu, NodeId node) {
  CpuSet lands;
  // The last queue wins: read queues, where there are any, come after the default ones.
  for (const Queue& queue : controller.queues) {
    if (!queue.vector || !queue.cpus.contains(cpu)) continue;
    lands = queue.vector->effective;
    if (const auto& mask = queue.vector->affinity; lands.empty() && mask && snapshot.settings.contains(*mask)) {
      lands = snapshot.settings.at(*mask).cpus() & snapshot.processors.online;
    }
  }
  if (lands == CpuSet{cpu}) return InterruptLands::OnItsCpu;
  const bool is_on_node = !lands.empty() && snapshot.processors.online_cpus_of(node).covers(lands);
  return is_on_node ? InterruptLands::OnItsNode : InterruptLands::Elsewhere;
}

// Under multipath, the kernel would choose the controller for each read.
const Disk* disk_of_its_own(const Snapshot& snapshot, const Controller& controller) {
  std::multiset<std::string> heads;
  for (const Controller& any : snapshot.controllers) {
    for (const Disk& disk : any.disks) heads.insert(disk.head);
  }
  const auto own = std::ranges::find_if(controller.disks, [&](const Disk& d) { return heads.count(d.head) == 1; });
  return own == controller.disks.end() ? nullptr : &*own;
}

}  // namespace

Result<ProbePlan> plan_probe(const Snapshot& snapshot, const Controller& controller, const CpuSet& usable) {
  const auto& name = controller.label();
  if (controller.is_over_fabric()) return failure(name, "only the node of a PCIe drive can be measured");
  if (!controller.is_live()) return failure(name, "not live");
  const Disk* disk = disk_of_its_own(snapshot, controller);
  if (disk == nullptr) return failure(name, "has no namespace that is reached through it alone");

  const Processors& processors = snapshot.processors;
  ProbePlan plan{.disk = disk->head};
  std::set<InterruptLands> landings;
  for (const Node& node : processors.nodes) {
    const CpuSet cpus = processors.online_cpus_of(node.id);
    if (cpus.empty()) continue;
    std::map<InterruptLands, CpuSet> by_landing;
    for (const CpuId cpu : (cpus & usable) - processors.isolated) {
      by_landing[where_interrupt_lands(snapshot, controller, cpu, node.id)].insert(cpu);
    }
    const auto memory = nearest_memory(processors, node.id);
    if (by_landing.empty() || !memory) {
      return failure(name, fmt::format("cannot read from node {}, which has no allowed {}", number(node.id),
                                       memory ? "CPU" : "memory"));
    }
    const auto& [landing, best_cpus] = *by_landing.rbegin();
    landings.insert(landing);
    plan.sites.push_back({node.id, best_cpus, *memory});
  }
  plan.is_fair = landings.size() == 1 && !landings.contains(InterruptLands::Elsewhere);
  return plan;
}

}  // namespace nvmebalance
