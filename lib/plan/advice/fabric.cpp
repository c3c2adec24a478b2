#include <fmt/core.h>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"

namespace nvmebalance {
namespace {

constexpr double saturated = 0.9;

void advise_on_saturated_cpus(const PlanContext& context, const DesiredState& desired, AdviceList& advice_list) {
  if (context.snapshot.tcp_workers.unbound) return;
  const Positions planned{context, desired, When::Planned};
  std::map<CpuId, std::set<std::string>> controllers_on;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    for (const QueueLoad& load : view.queues) {
      if (!load.is_busy()) continue;
      for (const auto& [cpu, rate] : planned.handler(view, load)) controllers_on[cpu].insert(view.controller->name);
    }
  }
  for (const auto& [cpu, busy] : context.activity.cpu_busy) {
    const std::size_t count = controllers_on[cpu].size();
    if (busy < saturated || count < 2) continue;
    advice_list.remedies.push_back(
        {.id = "workers-piled",
         .text = fmt::format(
             "The workers of {} controllers share CPU {}, which is saturated. Connect them with more I/O queues "
             "and spread the load over more CPUs{}.",
             count, number(cpu),
             context.snapshot.tcp_workers.can_be_unbound ? ", or load nvme_tcp with wq_unbound=Y" : "")});
  }
}

// To the kernel, every TCP path is as near as any other, so iopolicy=numa picks the same path for all nodes.
void advise_on_paths(const PlanContext& context, AdviceList& advice_list) {
  std::map<std::string, DesiredState::Views> paths_of;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    const Controller& controller = *view.controller;
    if (controller.is_live() && controller.iopolicy == "numa" && !controller.subsystem.empty()) {
      paths_of[controller.subsystem].push_back(&view);
    }
  }
  for (auto& [subsystem, paths] : paths_of) {
    const std::size_t count = paths.size();
    std::erase_if(paths, [](const ControllerView* path) { return !path->is_busy(); });
    if (count < 2 || paths.size() != 1 || !paths.front()->is_ours()) continue;
    const NodeShares submitters = context.shares(paths.front()->submitted);
    if (submitters.empty() || leader(submitters, good_locality)) continue;
    advice_list.remedies.push_back(
        {paths.front()->controller->name, "iopolicy-numa",
         fmt::format("With iopolicy=numa every node uses this one of the {} paths. If the others are optimized too, "
                     "round-robin uses them all.",
                     count),
         "echo round-robin > " + shell_word("/sys/class/nvme-subsystem/" + subsystem + "/iopolicy")});
  }
}

}  // namespace

void advise_on_fabric(const PlanContext& context, const DesiredState& desired, AdviceList& advice_list) {
  advise_on_saturated_cpus(context, desired, advice_list);
  advise_on_paths(context, advice_list);
}

}  // namespace nvmebalance
