#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"
#include "plan/domains.hpp"
#include "plan/finisher.hpp"
#include "plan/locality.hpp"

namespace nvmebalance {
namespace {

// "a, b and c", cut short where a host has very many.
std::string listed_names(const std::vector<std::string_view>& names) {
  constexpr std::size_t most_names = 8;
  const std::size_t shown = std::min(names.size(), most_names);
  std::string text;
  for (std::size_t index = 0; index < shown; ++index) {
    if (index > 0) text += index + 1 == names.size() ? " and " : ", ";
    text += printable(names[index]);
  }
  return shown < names.size() ? fmt::format("{} and {} more", text, names.size() - shown) : text;
}

std::string cpus_in_words(const CpuSet& cpus) { return (cpus.size() == 1 ? "CPU " : "CPUs ") + cpus.list(); }

// Work that we could move and leave in another cache is there for want of room, which is no fault.
bool cannot_move(const QueuePlan& queue) {
  using enum Reason;
  return queue.reason == KernelManaged || queue.reason == WorkerFixed || queue.reason == NoLever ||
         queue.reason == Yielded;
}

// Returns whether there was anything to say.
bool advise_on_level(const Positions& planned, const ControllerView& view, const ControllerPlan& plan, Level level,
                     AdviceList& advice_list) {
  const Distances& distances = planned.context.distances;
  if (!distances.has(level)) return false;
  double lost = 0;  // requests a second
  CpuSet handlers, submitters, beside_handlers;
  for (std::size_t index = 0; index < view.queues.size(); ++index) {
    const QueueLoad& load = view.queues[index];
    if (load.work <= 0 || load.submitters_are_guessed || !cannot_move(plan.queues[index])) continue;
    const CpuRates handler = planned.handler(view, load);
    const DomainShares shares{distances, level, load.submitted};
    const double here = shares.around(handler);
    if (handler.empty() || !shares.is_clear_lead(shares.largest(), here)) continue;
    double there = 0;
    for (const CpuId cpu : view.finisher->reach(view, load)) there = std::max(there, shares.around(cpu));
    // A handler that may be on any CPU of a mask is not known to be away.
    if (!shares.is_clear_lead(there, here) || (load.handled.empty() && handler.size() > 1)) continue;

    lost += load.rate * (there - here);
    handlers |= main_cpus(handler);
    submitters |= main_cpus(load.submitted);
    const DomainShares near{distances, level, handler};
    for (const CpuId cpu : load.cpus) {
      if (near.around(cpu) >= good_locality) beside_handlers.insert(cpu);
    }
  }
  if (lost <= notable_shortfall * view.rate) return false;

  std::string text = fmt::format(
      "Its I/O is submitted on {} and finished on {}, in another {}, and nothing here can move that work.",
      cpus_in_words(submitters), cpus_in_words(handlers), level == Level::Cache ? "L3 cache" : "cluster of cores");
  if (!beside_handlers.empty()) text += fmt::format(" Run the load on {}.", cpus_in_words(beside_handlers));
  advice_list.remedies.push_back({view.controller->name, "other-cache", std::move(text)});
  return true;
}

void advise_on_work_outside_units(const Positions& planned, const ControllerView& view, AdviceList& advice_list) {
  double outside = 0;  // requests a second
  CpuSet handlers, unit_cpus;
  std::set<std::string_view> units;
  for (const QueueLoad& load : view.queues) {
    // Where the work may not run on a unit's CPUs, as when they are isolated, it is kept off them on purpose.
    if (load.unit_cpus.empty() || !view.finisher->reach(view, load).intersects(load.unit_cpus)) continue;
    const CpuRates handler = planned.handler(view, load);
    const double share = share_outside(handler, load.unit_cpus);
    if (share <= notable_shortfall || (load.handled.empty() && share < 1)) continue;
    outside += load.rate * share;
    handlers |= main_cpus(handler) - load.unit_cpus;
    unit_cpus |= load.unit_cpus;
    units.insert(load.units.begin(), load.units.end());
  }
  if (outside < least_busy_rate) return;
  const auto text_about = [&](std::string_view whom) {
    return fmt::format(
        "The I/O of {}, confined to {}, is finished on {}, at the cost of whatever runs there. Choose a cpuset that "
        "includes the CPUs that finish it; plan --all shows them for each queue.",
        whom, cpus_in_words(unit_cpus), cpus_in_words(handlers));
  };
  advice_list.remedies.push_back({.controller = view.controller->name,
                                  .id = "outside-unit",
                                  .text = text_about(listed_names({units.begin(), units.end()})),
                                  .text_without_names = text_about(units.size() == 1 ? "a unit" : "several units")});
}

}  // namespace

void advise_on_domains(const Positions& planned, const ControllerView& view, const ControllerPlan& plan,
                       AdviceList& advice_list) {
  if (!view.is_placeable() || !view.is_busy() || view.strategy != Strategy::Submitters) return;
  advise_on_work_outside_units(planned, view, advice_list);
  // Work on another node has advice of its own.
  if (plan.planned.overall.value_or(1) < good_locality) return;
  if (!advise_on_level(planned, view, plan, Level::Cache, advice_list)) {
    advise_on_level(planned, view, plan, Level::Cluster, advice_list);
  }
}

void advise_on_overload(const PlanContext& context, const Overload& overload, AdviceList& advice_list) {
  if (std::ranges::none_of(overload.views, &ControllerView::is_ours)) return;
  CpuSet cpus;
  for (const OverloadedCpu& entry : overload.cpus) cpus.insert(entry.cpu);
  std::vector<std::string_view> names;
  std::set<std::string_view> ways;
  for (const ControllerView* view : overload.views) {
    names.emplace_back(view->controller->name);
    if (overload.has_handlers) ways.insert(view->finisher->how_to_spread(context.snapshot));
    if (view->is_ours()) advice_list.at_fault.insert(view->controller->name);
  }

  std::string text =
      fmt::format("{} {} the I/O of {} and {} saturated{}.", cpus_in_words(cpus),
                  cpus.size() == 1 ? "finishes" : "finish", listed_names(names), cpus.size() == 1 ? "is" : "are",
                  context.activity.cpu_busy.empty() ? ", going by the rate of requests" : "");
  if (!overload.room.empty()) text += fmt::format(" There is room on {}.", cpus_in_words(overload.room));
  text += " We cannot move the work so that it helps.";
  if (!overload.occupied.empty()) {
    text += fmt::format(" If another program keeps {} busy, run it elsewhere.", cpus_in_words(overload.occupied));
  }
  if (!overload.receiving.empty()) {
    text += fmt::format(
        " The NIC's receive path runs on {}: spread its interrupts, give it more queues (ethtool -L), or set up RPS.",
        cpus_in_words(overload.receiving));
  }
  for (const std::string_view way : ways) {
    if (!way.empty()) text += fmt::format(" {}", way);
  }
  advice_list.remedies.push_back({.id = "cpu-overloaded", .text = std::move(text)});
}

}  // namespace nvmebalance
