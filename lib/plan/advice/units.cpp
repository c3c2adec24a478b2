#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"

namespace nvmebalance {
namespace {

// Whoever may make a control group can give it any name, and this one goes into a command and a line of YAML.
bool is_name_of_a_service(std::string_view name) {
  const auto is_allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 || mentions(":-_.\\@", std::string(1, static_cast<char>(c)));
  };
  return name.ends_with(".service") && !name.starts_with('-') && std::ranges::all_of(name, is_allowed);
}

}  // namespace

Advice with_steps_for_the_service(Advice advice, const PlanContext& context, const ControllerView& view,
                                  const CpuSet& near) {
  const auto is_most_of_the_load = [&](const auto& unit) {
    return total(unit.second.submitted) * share_outside(unit.second.submitted, near) > view.rate / 2;
  };
  const auto found = std::ranges::find_if(view.activity->units, is_most_of_the_load);
  if (found == view.activity->units.end()) return advice;
  const auto& [name, unit] = *found;
  const Applications& applications = context.snapshot.applications;
  if (!is_name_of_a_service(name) || !unit.cpus.empty() || applications.units.contains(name)) return advice;

  advice.text_without_names = advice.text;
  if (applications.has_cpusets && applications.cpusets_keep_masks) {
    advice.text += fmt::format(
        " The command does that for {0}, in two minutes; stop nvmebalance.service for it. If it is better there, add "
        "applications: [{{unit: '{0}'}}] to the policy. On a host without the daemon,",
        name);
    advice.command = "nvmebalance trial --unit " + shell_word(name);
  } else {
    advice.text += fmt::format(" We cannot place {} on this host, which takes Linux 6.2 and cgroup v2. Instead,", name);
  }
  advice.text +=
      fmt::format(" a drop-in with CPUAffinity={} under [Service] pins it there from its next start.", near.list());
  return advice;
}

void advise_on_units(std::span<const UnitPlan> units, AdviceList& advice_list) {
  for (const UnitPlan& unit : units) {
    if (!unit.obstacle || unit.obstacle == UnitObstacle::Idle) continue;
    advice_list.remarks.push_back({.controller = unit.controllers.empty() ? "" : unit.controllers.front(),
                                   .id = "unit-left-alone",
                                   .text = fmt::format("The policy lists {}, but it keeps the CPUs that it has: {}.",
                                                       printable(unit.name), explanation_of(*unit.obstacle))});
  }
}

}  // namespace nvmebalance
