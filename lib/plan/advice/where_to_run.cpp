#include <fmt/format.h>

#include <set>

#include "plan/advice/advice.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

bool can_follow_the_load(const Positions& planned, const ControllerView& view, const Queue& queue) {
  if (queue.polled || view.worker_follows_arrival) return true;
  return planned.desired.may_change(queue.vector ? vector_lever(planned.desired, view, *queue.vector)
                                                 : worker_lever(planned.context.policy, queue));
}

}  // namespace

CpuSet well_served_cpus(const Positions& planned, const ControllerView& view) {
  const PlanContext& context = planned.context;
  CpuSet mapped, remote;
  for (const QueueLoad& load : view.queues) {
    mapped |= load.cpus;
    if (load.cpus.empty() || can_follow_the_load(planned, view, *load.queue)) continue;
    const auto node = leader(context.shares(planned.handler(view, load)), good_locality);
    remote |= node ? load.cpus - context.processors.online_cpus_of(*node) : load.cpus;
  }
  return mapped - remote - context.processors.isolated;
}

CpuSet cpus_to_run_on(const Positions& planned, const ControllerView& view) {
  const PlanContext& context = planned.context;
  const Volumes& volumes = context.snapshot.volumes;
  std::set<std::string_view> partners;
  for (const std::size_t volume : volumes.on_controller(view.controller->name)) {
    partners.insert(volumes.all[volume].controllers.begin(), volumes.all[volume].controllers.end());
  }
  CpuSet cpus = well_served_cpus(planned, view);
  std::set<NodeId> device_nodes;
  for (const ControllerView& other : context.views) {
    if (&other != &view && (!other.is_busy() || !partners.contains(other.controller->name))) continue;
    if (&other != &view) cpus &= well_served_cpus(planned, other);
    if (other.node.is_trusted() && other.node.physical) device_nodes.insert(*other.node.physical);
  }
  if (device_nodes.size() == 1) return context.nearest(cpus, *device_nodes.begin());
  const auto busiest = leader(context.shares(view.submitted));
  return busiest ? context.nearest(cpus, *busiest) : cpus;
}

std::string where_to_run(const Positions& planned, const ControllerView& view) {
  const CpuSet cpus = cpus_to_run_on(planned, view);
  if (!cpus.empty()) return fmt::format("Run the load on CPUs {}.", cpus.list());
  return well_served_cpus(planned, view).empty()
             ? "No other CPUs would serve the load better."
             : "The work for its volume finishes on several nodes, so no side is better for the load.";
}

}  // namespace nvmebalance
