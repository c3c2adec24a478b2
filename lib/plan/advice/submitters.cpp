#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"

namespace nvmebalance {
namespace {

// A kernel thread that submits this much of a controller's I/O is worth naming.
constexpr double notable_submitter = 0.25;

// Whether the thread runs on the node from which the applications submit too, so that it would move with them.
bool is_beside_applications(const PlanContext& context, const ControllerView& view, NodeId node) {
  CpuRates applications = view.submitted;
  for (const auto& [thread, rates] : view.activity->kernel_submitters) add(applications, rates, -1);
  std::erase_if(applications, [](const auto& entry) { return entry.second <= 0; });
  return total(applications) >= least_busy_rate && leader(context.shares(applications), good_locality) == node;
}

// Names each kernel thread that submits much of the I/O from other CPUs than `near`. Returns whether there is one.
bool advise_on_kernel_threads(const PlanContext& context, const ControllerView& view, const CpuSet& near,
                              AdviceList& advice_list) {
  bool named = false;
  for (const auto& [thread, rates] : view.activity->kernel_submitters) {
    const auto node = leader(context.shares(rates));
    if (total(rates) < notable_submitter * view.rate || !node || share_outside(rates, near) <= 0.5) continue;
    if (thread != "writeback" && is_beside_applications(context, view, *node)) continue;
    Advice advice{
        view.controller->name, "kernel-submitter",
        fmt::format("Much of its I/O is submitted on node {} by the kernel's {}, not by the application, so pinning "
                    "the application does not move it. CPUs {} are nearer.",
                    number(*node), printable(thread), near.list())};
    if (thread == "writeback") {
      advice.text += " The command moves writeback there, for all disks, until the next boot.";
      advice.command = fmt::format("echo {} > /sys/devices/virtual/workqueue/writeback/cpumask", near.mask());
    }
    advice_list.remarks.push_back(std::move(advice));
    named = true;
  }
  return named;
}

// The CPUs to submit from: those beside handlers that cannot come to the submitters, or else the nearest to the
// device. A CPU there whose own handler is remote would only draw the advice to go back.
CpuSet best_cpus_to_submit(const Positions& planned, const ControllerView& view, const Locality& locality) {
  if (locality.overall.value_or(1) < good_locality) return cpus_to_run_on(planned, view);
  if (!view.node.is_trusted() || !view.node.physical) return {};
  const Processors& processors = planned.context.processors;
  if (processors.online_cpus_of(*view.node.physical).empty()) return {};
  return planned.context.nearest(well_served_cpus(planned, view), *view.node.physical);
}

Advice remote_submitter(const ControllerView& view, const RemoteLoad& load, NodeId home, const CpuSet& near) {
  return {view.controller->name, "remote-submitter",
          fmt::format("Most of the load runs on {} and the {} is on node {}, so its data crosses {} wherever the I/O "
                      "finishes. That may or may not matter: measure it on CPUs {}.",
                      load.node ? fmt::format("node {}", number(*load.node)) : "another socket",
                      view.controller->connection ? "NIC" : "device", number(home),
                      load.crosses_sockets ? "sockets" : "nodes", near.list())};
}

}  // namespace

void advise_on_submitters(const PlanContext& context, const DesiredState& desired,
                          std::span<const ControllerPlan> plans, AdviceList& advice_list) {
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const ControllerView& view = context.views[index];
    const DataLocality& data = plans[index].data;
    if (!view.is_ours() || !view.controller->is_live() || view.submitted.empty() || data.spans_nodes) continue;
    const auto is_notable = [&](const auto& thread) { return total(thread.second) >= notable_submitter * view.rate; };
    if (!data.remote && std::ranges::none_of(view.activity->kernel_submitters, is_notable)) continue;
    const CpuSet near = best_cpus_to_submit({context, desired, When::Planned}, view, plans[index].planned);
    if (near.empty() || advise_on_kernel_threads(context, view, near, advice_list)) continue;
    if (data.remote && view.node.physical == context.processors.node_of(near.front())) {
      advice_list.remarks.push_back(with_steps_for_the_service(
          remote_submitter(view, *data.remote, *view.node.physical, near), context, view, near));
    }
  }
}

}  // namespace nvmebalance
