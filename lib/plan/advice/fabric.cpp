#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"
#include "plan/advice/queues.hpp"

namespace nvmebalance {
namespace {

void advise_on_piled_workers(const PlanContext& context, const DesiredState& desired, const Overload& overload,
                             AdviceList& advice_list) {
  if (context.snapshot.tcp_workers.unbound || overload.cpus.empty()) return;
  const Positions planned{context, desired, When::Planned};
  std::map<CpuId, std::set<std::string>> controllers_on;
  for (const ControllerView& view : context.views_of(FinishedBy::TcpWorker)) {
    if (view.worker_follows_arrival) continue;
    for (const QueueLoad& load : view.queues) {
      if (!load.is_busy()) continue;
      for (const auto& [cpu, rate] : planned.handler(view, load)) controllers_on[cpu].insert(view.controller->name);
    }
  }
  for (const OverloadedCpu& overloaded : overload.cpus) {
    const CpuId cpu = overloaded.cpu;
    const std::size_t count = controllers_on[cpu].size();
    if (count < 2) continue;
    advice_list.remedies.push_back(
        {.id = "workers-piled",
         .text = fmt::format(
             "The workers of {} controllers share CPU {}, which is saturated. Ask for more I/O queues at their next "
             "connect, and spread the load over more CPUs.{}",
             count, number(cpu),
             context.snapshot.tcp_workers.can_be_unbound
                 ? " Or let the workers follow the load, with nvmebalance remedy unbound-workqueue."
                 : "")});
  }
}

// A load that one path's link or worker may hold back. Below both figures, a second path gains nothing.
bool is_heavy_for_one_path(const ControllerView& path) {
  constexpr double many_requests = 20'000, many_bytes = 250e6;  // a second
  const ControllerActivity& seen = *path.activity;
  return seen.source != ActivitySource::Supposed &&
         (path.rate >= many_requests || std::max(seen.wire_bytes, seen.throughput.both().bytes) >= many_bytes);
}

std::set<std::string_view> optimized_namespaces(const ControllerView& path) {
  std::set<std::string_view> heads;
  for (const Disk& disk : path.controller->disks) {
    if (disk.is_optimized) heads.insert(disk.head);
  }
  return heads;
}

// The paths that another iopolicy would use beside `used`. There are none if some other path is in use already.
DesiredState::Views spare_paths(const DesiredState::Views& paths, const ControllerView& used) {
  constexpr double stray_share = 0.05;
  const auto carried = optimized_namespaces(used);
  DesiredState::Views spare;
  for (const ControllerView* path : paths) {
    if (path == &used || carried.empty()) continue;
    if (!std::ranges::includes(optimized_namespaces(*path), carried)) continue;
    if (path->rate > stray_share * used.rate) return {};
    spare.push_back(path);
  }
  return spare;
}

bool would_gain_from(const PlanContext& context, const ControllerView& used, const DesiredState::Views& spare) {
  const NodeShares submitters = context.shares(used.submitted);
  const auto node = leader(submitters, good_locality);
  if (!node && !submitters.empty() && used.rate >= least_notable_rate) return true;
  // If the load uses the one path on its own node, iopolicy=numa is doing what it is for.
  const auto is_far = [&](const ControllerView* path) {
    return path->node.is_trusted() && path->node.physical != node;
  };
  const bool is_the_near_path = node && used.node.physical == node && std::ranges::all_of(spare, is_far);
  return is_heavy_for_one_path(used) && !is_the_near_path;
}

// iopolicy=numa gives each node one path. To the kernel every TCP path is equally near, so all nodes get the same one.
void advise_on_paths(const PlanContext& context, AdviceList& advice_list) {
  std::map<std::string, DesiredState::Views> paths_of;
  for (const ControllerView& view : context.views) {
    const Controller& controller = *view.controller;
    if (controller.is_over_fabric() && controller.is_live() && controller.iopolicy == "numa" &&
        !controller.subsystem.empty()) {
      paths_of[controller.subsystem].push_back(&view);
    }
  }
  const std::string_view better = better_iopolicy(context.snapshot);
  for (const auto& [subsystem, paths] : paths_of) {
    const ControllerView& used = *std::ranges::max(paths, {}, &ControllerView::rate);
    if (!used.is_busy() || !used.activity || used.strategy == Strategy::Ignore) continue;
    const DesiredState::Views spare = spare_paths(paths, used);
    if (spare.empty() || !would_gain_from(context, used, spare)) continue;
    (used.is_ours() ? advice_list.remedies : advice_list.remarks)
        .push_back(
            {used.controller->name, "iopolicy-numa",
             fmt::format(
                 "With iopolicy=numa this one of {} optimized paths carries all the I/O. The command selects {} "
                 "until the subsystem is connected anew; run nvmebalance remedy --persist iopolicy-numa in its place "
                 "to do it for good.",
                 spare.size() + 1, better),
             fmt::format("echo {} > {}", better, shell_word("/sys/class/nvme-subsystem/" + subsystem + "/iopolicy")),
             fmt::format("All {} paths then share the I/O, with their links and workers.", spare.size() + 1),
             "It interrupts no I/O. A slower path then gets a share too."});
  }
}

}  // namespace

void advise_on_fabric(const PlanContext& context, const DesiredState& desired, const Overload& overload,
                      AdviceList& advice_list) {
  advise_on_piled_workers(context, desired, overload, advice_list);
  advise_on_paths(context, advice_list);
}

}  // namespace nvmebalance
