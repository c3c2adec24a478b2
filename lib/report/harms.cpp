#include "report/harms.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "plan/headroom.hpp"
#include "plan/shares.hpp"
#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/units.hpp"

namespace nvmebalance::report {
namespace {

struct PlannedController {
  const Controller* controller;
  const ControllerPlan* plan;
};

using Controllers = std::vector<PlannedController>;

Controllers controllers_where(const Report& report, const auto& holds) {
  Controllers found;
  for (std::size_t index = 0; index < report.plan.controllers.size(); ++index) {
    const ControllerPlan& plan = report.plan.controllers[index];
    if (holds(plan)) found.push_back({&report.snapshot.controllers.at(index), &plan});
  }
  return found;
}

std::vector<std::string> names_of(const Controllers& controllers) {
  return mapped(controllers, [](const PlannedController& each) { return each.controller->label(); });
}

bool is_misplaced(const ControllerPlan& plan) { return plan.verdict > Verdict::Unknown && !plan.idle; }

// Where the queues that `submitters` use finish their work, for those that finish wholly on `foreign` CPUs. A queue
// that has only such CPUs has no other place.
CpuSet finishing_on(const CpuSet& foreign, const CpuSet& submitters, const PlannedController& each) {
  CpuSet cpus;
  for (std::size_t index = 0; index < each.plan->queues.size(); ++index) {
    const CpuSet& runs_on = each.plan->queues[index].runs_on;
    if (each.controller->queues.at(index).cpus.intersects(submitters - foreign) && foreign.covers(runs_on)) {
      cpus |= runs_on;
    }
  }
  return cpus;
}

std::string overload_text(const Report& report) {
  if (report.plan.overloaded.empty()) return {};
  CpuSet cpus;
  std::set<std::string> piled;
  double busy = 0, finishing = 0;
  for (const OverloadedCpu& overloaded : report.plan.overloaded) {
    cpus.insert(overloaded.cpu);
    piled.insert(overloaded.controllers.begin(), overloaded.controllers.end());
    busy += overloaded.busy;
    finishing += overloaded.finishing;
  }
  // The finishing work is an estimate that may be far too low, and then the other work is our own.
  const bool is_other_work = finishing * largest_underestimate < busy;
  return fmt::format("The I/O of {} finishes on overloaded {}{}.",
                     name_list(std::vector(piled.begin(), piled.end()), Rows::Folded), cpu_list(cpus, Rows::Folded),
                     is_other_work ? ", busy mostly with other work" : "");
}

std::string barred_cpu_text(const Report& report, const Controllers& misplaced) {
  const Processors& processors = report.snapshot.processors;
  const CpuSet barred = processors.isolated | report.policy.exclude_cpus;
  if (barred.empty()) return {};
  CpuSet cpus;
  std::vector<std::string> names;
  for (const PlannedController& each : misplaced) {
    const CpuSet& submitters = each.plan->submitters.empty() ? processors.online : each.plan->submitters;
    const CpuSet found = finishing_on(barred, submitters, each);
    if (!found.empty()) names.push_back(each.controller->label());
    cpus |= found;
  }
  if (names.empty()) return {};
  const std::string why = phrase(
      {cpus.intersects(processors.isolated) ? "isolated" : "", processors.isolated.covers(cpus) ? "" : "excluded"},
      " or ");
  return fmt::format("The I/O of {} finishes on {} {}.", name_list(names, Rows::Folded), why,
                     cpu_list(cpus, Rows::Folded));
}

std::string outside_unit_text(const Report& report, const Controllers& misplaced, Names names) {
  constexpr double notable_share = 0.25;
  for (const PlannedController& each : misplaced) {
    for (const UnitShare& unit : busiest_units(report.activity, {&each.controller->name, 1})) {
      if (unit.confined_to.empty() || unit.share < notable_share) continue;
      const CpuSet outside =
          finishing_on(report.snapshot.processors.online - unit.confined_to, main_cpus(unit.submitted), each);
      if (outside.empty()) continue;
      return fmt::format("The I/O of {} finishes on {}, outside the CPUs of {}.", each.controller->label(),
                         cpu_list(outside, Rows::Folded),
                         names == Names::Shown ? unit.name : "the unit that submits it");
    }
  }
  return {};
}

// Work on another node is in another cache too, and the locality by node shows that already.
std::string cache_text(Controllers misplaced) {
  constexpr double notable_loss = 0.15;
  std::erase_if(misplaced, [](const PlannedController& each) {
    const Locality& now = each.plan->now;
    return !now.cache || now.overall.value_or(1) - *now.cache <= notable_loss;
  });
  if (misplaced.empty()) return {};
  return fmt::format("Of the I/O of {}, {} finishes in its submitter's last-level cache.",
                     name_list(names_of(misplaced), Rows::Folded),
                     percent(mapped(misplaced, [](const PlannedController& each) { return each.plan->now.cache; })));
}

std::string advised(const Report& report, AdviceId id) {
  std::vector<std::string> names;
  for (const Advice& advice : report.plan.advice) {
    if (advice.id == id) names.push_back(advice.controller);
  }
  return names.empty() ? "" : name_list(names, Rows::Folded);
}

// No locality figure shows work in another cluster of the same L3, so this goes by the advice.
std::string cluster_text(const Report& report) {
  const std::string names = advised(report, "other-cache");
  return names.empty() ? "" : fmt::format("The I/O of {} finishes outside its submitters' cluster of cores.", names);
}

std::string one_path_text(const Report& report) {
  const std::string names = advised(report, "iopolicy-numa");
  return names.empty() ? "" : fmt::format("Multipath sends all I/O through {}, and leaves other paths idle.", names);
}

// The unit that submits most of what comes from other nodes than the device's, if one does.
std::string remote_unit(const Report& report, const PlannedController& each) {
  const auto remote_share = [&](const UnitShare& unit) {
    NodeShares shares = by_node(report.snapshot.processors, unit.submitted);
    return unit.share * (1 - shares[each.plan->node.physical.value_or(NodeId{})]);
  };
  const auto units = busiest_units(report.activity, {&each.controller->name, 1});
  const auto most = std::ranges::max_element(units, {}, remote_share);
  return most != units.end() && remote_share(*most) >= (1 - each.plan->data.same_node.value_or(0)) / 2 ? most->name
                                                                                                       : "";
}

std::string remote_data_text(const Report& report, Names names) {
  Controllers remote =
      controllers_where(report, [](const ControllerPlan& plan) { return plan.data.remote && plan.node.physical; });
  if (remote.empty()) return {};
  const auto rate = [](const PlannedController& each) { return each.plan->rate; };
  const PlannedController busiest = std::ranges::max(remote, {}, rate);
  const RemoteLoad& load = *busiest.plan->data.remote;
  const bool is_tcp = busiest.controller->connection.has_value();
  const std::string unit = names == Names::Shown ? remote_unit(report, busiest) : "";
  const bool is_well_placed = report.plan.verdict == Verdict::Optimal && report.plan.overloaded.empty() &&
                              busiest.plan->verdict == Verdict::Optimal;
  std::erase_if(remote, [&](const PlannedController& each) { return each.plan == busiest.plan; });
  return fmt::format(
      "{} data{} crosses {}: {} of the I/O of {} comes from {}, and the {} is on node {}.{}",
      is_well_placed ? fmt::format("Interrupts{} are well placed, but the", is_tcp ? " and workers" : "") : "The",
      unit.empty() ? "" : " of " + unit, load.crosses_sockets ? "sockets" : "nodes", percent(load.share),
      busiest.controller->label(), load.node ? fmt::format("node {}", number(*load.node)) : "another socket",
      is_tcp ? "NIC" : "drive", number(*busiest.plan->node.physical),
      remote.empty() ? "" : fmt::format(" The load is far from {} too.", name_list(names_of(remote), Rows::Folded)));
}

// The first `most` harms, the gravest first. The texts of the others are not built.
std::vector<Harm> first_harms(const Report& report, Names names, std::size_t most) {
  const Controllers misplaced = controllers_where(report, is_misplaced);
  std::vector<Harm> harms;
  const auto consider = [&](std::string_view id, const auto& make_text) {
    if (harms.size() == most) return;
    if (std::string text = make_text(); !text.empty()) harms.push_back({id, std::move(text)});
  };
  consider("overload", [&] { return overload_text(report); });
  consider("barred-cpu", [&] { return barred_cpu_text(report, misplaced); });
  consider("outside-unit", [&] { return outside_unit_text(report, misplaced, names); });
  consider("cache", [&] {
    const std::string cache = cache_text(misplaced);
    return cache.empty() ? cluster_text(report) : cache;
  });
  consider("one-path", [&] { return one_path_text(report); });
  consider("remote-data", [&] { return remote_data_text(report, names); });
  return harms;
}

}  // namespace

std::vector<Harm> harms_of(const Report& report, Names names) { return first_harms(report, names, SIZE_MAX); }

std::string gravest_harm_of(const Report& report, Names names) {
  const std::vector<Harm> harms = first_harms(report, names, 1);
  return harms.empty() ? "" : harms.front().text;
}

}  // namespace nvmebalance::report
