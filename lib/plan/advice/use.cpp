#include <fmt/format.h>

#include <algorithm>

#include "plan/advice/advice.hpp"
#include "plan/finisher.hpp"

namespace nvmebalance {
namespace {

void advise_on_policy(const PlanContext& context, const ControllerView& view, AdviceList& advice_list) {
  const std::string& name = view.controller->label();
  if (view.rule && view.rule->node && view.node.source != NodeSource::Policy) {
    advice_list.remedies.push_back(
        {name, "no-such-node",
         fmt::format("Its rule names node {}, which this machine does not have.", number(*view.rule->node))});
  }
  const CpuSet& allowed = view.finisher->handler_cpus(view);
  if (allowed.empty() && !context.processors.online.empty()) {
    advice_list.remedies.push_back(
        {name, "no-allowed-cpu",
         "Every CPU that it could use is offline, isolated, excluded or reserved, so it is left as it is. Check "
         "exclude_cpus and its rule's cpus."});
  }
}

bool has_yielded(const PlanContext& context, const DesiredState& desired, const ControllerView& view) {
  auto settings = view.finisher->settings(context, desired, view);
  for (const Disk& disk : view.controller->disks) settings.push_back(disk.rq_affinity);
  return std::ranges::any_of(settings, [&](const auto& id) { return id && desired.is_yielded(*id); });
}

void advise_on_vetoes(const DesiredState& desired, const ControllerView& view, AdviceList& advice_list) {
  const std::string& name = view.controller->name;
  const auto veto =
      std::ranges::find_if(desired.vetoes(), [&](const auto& entry) { return view.is_subject_of(entry.second); });
  if (veto == desired.vetoes().end()) return;
  const Slowdown& slowdown = veto->second.slowdown;
  const std::string harm =
      slowdown.of == Slowdown::Of::Latency
          ? fmt::format("Under the same load, its latency was {:.0f}% higher", 100 * (slowdown.ratio - 1))
          : fmt::format("It served {:.0f}% fewer requests a second", 100 * (1 - 1 / slowdown.ratio));
  advice_list.remedies.push_back(
      {name, "move-undone",
       fmt::format("{} after a move, so the guard undid that. It tries again after {}, or when the load changes node. "
                   "`nvmebalance trial` measures both placements, and guard: false keeps ours.",
                   harm, to_string(veto->second.length))});
}

// Explains a locality that stays low, if no other remedy has done so.
void advise_on_shortfall(const PlanContext& context, const ControllerView& view, AdviceList& advice_list) {
  const std::string& name = view.controller->name;
  if (std::ranges::count(advice_list.remedies, name, &Advice::controller) > 0) return;
  const CpuSet& allowed = view.finisher->handler_cpus(view);
  const auto has_no_allowed_cpu = [&](const Node& node) {
    return node.cpus.intersects(context.processors.online) && !node.cpus.intersects(allowed);
  };
  advice_list.remedies.push_back(
      {name, "out-of-reach",
       std::ranges::any_of(context.processors.nodes, has_no_allowed_cpu)
           ? fmt::format(
                 "Only CPUs {} may finish its I/O, and the load is not on their node. Run it there, or allow more: see "
                 "exclude_cpus, its rule, isolcpus, and the masks {} and {}.",
                 allowed.list(), "/proc/irq/default_smp_affinity", "/sys/devices/virtual/workqueue/cpumask")
           : "Its I/O finishes on another node than it is submitted on, and nothing that may be set here would clearly "
             "help. plan --all shows where each queue's work runs, and why it stays."});
}

}  // namespace

void advise_on_use(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                   const Locality& planned, AdviceList& advice_list) {
  if (!view.is_ours() || !view.controller->is_live()) return;
  advise_on_policy(context, view, advice_list);
  advise_on_vetoes(desired, view, advice_list);
  if (has_yielded(context, desired, view)) {
    (planned.overall.value_or(1) < good_locality ? advice_list.remedies : advice_list.remarks)
        .push_back(
            {view.controller->name, "yielded",
             "Somebody changed a setting of it after us, or banned a vector from irqbalance, so that is left to them. "
             "A reload takes back the first, and takeover: true both."});
  }
  const bool awaits_load = view.finisher->waits_for_load() && !view.is_busy();
  if (view.strategy == Strategy::Submitters && !awaits_load && planned.overall.value_or(1) < good_locality) {
    advise_on_shortfall(context, view, advice_list);
  }
}

}  // namespace nvmebalance
