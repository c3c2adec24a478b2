#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"

namespace nvmebalance {
namespace {

// A kernel thread that submits this much of a controller's I/O is worth naming.
constexpr double notable_submitter = 0.25;

// Names each kernel thread that submits much of the I/O from another node than `home`. Returns whether there is one.
bool advise_on_kernel_threads(const PlanContext& context, const ControllerView& view, NodeId home,
                              AdviceList& advice_list) {
  const CpuSet near = context.nearest(context.processors.online - context.processors.isolated, home);
  bool named = false;
  for (const auto& [thread, rates] : view.activity->kernel_submitters) {
    const auto node = leader(context.shares(rates));
    if (total(rates) < notable_submitter * view.rate || !node || node == home || near.empty()) continue;
    Advice advice{
        view.controller->name, "kernel-submitter",
        fmt::format("Much of its I/O is submitted on node {} by the kernel's {}, not by the application, so pinning "
                    "the application does not move it. CPUs {} are nearer.",
                    number(*node), printable(thread), near.list())};
    if (thread == "writeback") {
      advice.text += " This moves writeback there, for all disks.";
      advice.command = fmt::format("echo {} > /sys/devices/virtual/workqueue/writeback/cpumask", near.mask());
    }
    advice_list.remarks.push_back(std::move(advice));
    named = true;
  }
  return named;
}

// The node to submit from: that of a handler that cannot come to the submitters, or else the device's own.
std::optional<NodeId> best_node_to_submit(const PlanContext& context, const DesiredState& desired,
                                          const ControllerView& view, const Locality& planned) {
  if (planned.overall.value_or(1) >= good_locality) return view.node.is_trusted() ? view.node.physical : std::nullopt;
  return leader(context.shares(Positions{context, desired, When::Planned}.handlers(view)));
}

Advice remote_submitter(const PlanContext& context, const ControllerView& view, const RemoteLoad& load, NodeId home) {
  const CpuSet near = context.processors.online_cpus_of(home) - context.processors.isolated;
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
    const auto home = best_node_to_submit(context, desired, view, plans[index].planned);
    if (!home || context.processors.online_cpus_of(*home).empty()) continue;
    if (advise_on_kernel_threads(context, view, *home, advice_list)) continue;
    if (data.remote && view.node.physical == home) {
      advice_list.remarks.push_back(remote_submitter(context, view, *data.remote, *home));
    }
  }
}

}  // namespace nvmebalance
