#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "plan/advice/advice.hpp"
#include "report/gain.hpp"
#include "report/harms.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"
#include "report/volumes.hpp"

namespace nvmebalance {
namespace report {
namespace {

std::size_t count_with(const Plan& plan, Verdict verdict) {
  return std::ranges::count(plan.controllers, verdict, &ControllerPlan::verdict);
}

// "nvme0", "all 8 controllers", "3 of 8 controllers"
std::string those_with(const Report& report, Verdict verdict) {
  const auto& plans = report.plan.controllers;
  const std::size_t count = count_with(report.plan, verdict);
  if (count == 0) return "this host";
  if (count == 1) {
    return report.snapshot.controllers.at(std::ranges::find(plans, verdict, &ControllerPlan::verdict) - plans.begin())
        .label();
  }
  if (count < plans.size()) return fmt::format("{} of {} controllers", count, plans.size());
  return count == 2 ? "both controllers" : fmt::format("all {} controllers", count);
}

// Where a setting was written more than once, only the last attempt is shown.
std::vector<Entry> final_entries(const Report& report) {
  std::map<SettingId, const Outcome*> last;
  std::vector<Entry> entries = entries_of(report);
  for (const Entry& entry : entries) {
    if (entry.outcome != nullptr) last[entry.change->setting] = entry.outcome;
  }
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.outcome != nullptr && !entry.is(Outcome::Status::Written) &&
           entry.outcome != last[entry.change->setting];
  });
  return entries;
}

bool has_tried_writing(const Report& report) { return report.outcomes && !report.outcomes->empty(); }

std::string after_writing(const Report& report) {
  const std::vector<Entry> entries = final_entries(report);
  const auto count = [&](Outcome::Status status) -> std::size_t {
    return std::ranges::count_if(entries, [&](const Entry& entry) { return entry.is(status); });
  };
  const std::size_t written = count(Outcome::Status::Written);
  const std::size_t failed = count(Outcome::Status::Failed);
  const std::size_t refused = count(Outcome::Status::Refused);
  const std::size_t put_off = entries.size() - report.plan.withheld.size() - written - failed - refused;
  const auto clause = [](std::size_t number, std::string_view what) {
    return number == 0 ? "" : fmt::format("{} {}", number, what);
  };
  const std::string_view word = failed > 0 ? "Failed" : written == 0 ? "Not applied" : "Applied";
  return fmt::format("{}: {}.", word,
                     phrase({counted(written, "change") + " written", clause(failed, "failed"),
                             clause(refused, "refused"), clause(put_off, "not possible just now")},
                            ", "));
}

// A shared setting makes idle controllers fixable too, though only the busy ones gain from it.
std::string those_that_gain(const Report& report) {
  std::vector<std::string> busy;
  for (std::size_t index = 0; index < report.plan.controllers.size(); ++index) {
    const ControllerPlan& plan = report.plan.controllers[index];
    if (plan.verdict == Verdict::Fixable && !plan.idle) busy.push_back(report.snapshot.controllers.at(index).label());
  }
  const bool are_all_alike = busy.empty() || busy.size() == count_with(report.plan, Verdict::Fixable);
  return are_all_alike ? those_with(report, Verdict::Fixable) : name_list(busy, Rows::Folded);
}

std::string when_fixable(const Report& report) {
  const Plan& plan = report.plan;
  const std::string whom = those_that_gain(report);
  if (!plan.changes.empty()) {
    return fmt::format("Fixable: {} would improve {}. {} Nothing was written.", counted(plan.changes.size(), "change"),
                       whom, gain_of(report));
  }
  return fmt::format("Fixable: {} would improve {}, but {}. {}", counted(plan.withheld.size(), "change"), whom,
                     report.policy.mode == Mode::Observe       ? "the policy says mode: observe"
                     : report.snapshot.irqbalance.unresponsive ? "irqbalance has not told us its bans yet"
                                                               : "they must wait",
                     gain_of(report));
}

std::string when_an_operator_is_needed(const Report& report) {
  std::vector<std::optional<double>> shares;
  for (const ControllerPlan& plan : report.plan.controllers) {
    const bool is_remote = !plan.submitters.empty() && plan.now.overall.value_or(1) < good_locality;
    if (plan.verdict == Verdict::NeedsOperator && is_remote) shares.push_back(plan.now.overall);
  }
  return phrase(
      {fmt::format("Needs an operator: no setting that may be written fixes {}.",
                   those_with(report, Verdict::NeedsOperator)),
       shares.empty() ? "" : fmt::format("{} of that I/O finishes on the node that submits it.", percent(shares))});
}

std::string verdict_sentence(const Report& report) {
  if (has_tried_writing(report)) return after_writing(report);
  if (report.plan.controllers.empty() && report.plan.wanted().empty()) {
    return report.plan.verdict == Verdict::Unknown
               ? "Nothing to do: no NVMe controller could be read. See the warnings."
               : "Nothing to do: this host has no NVMe controller.";
  }
  const std::string whom = those_with(report, report.plan.verdict);
  switch (report.plan.verdict) {
    case Verdict::Optimal:
      return fmt::format("Optimal: {} need{} no change.", whom,
                         count_with(report.plan, Verdict::Optimal) > 1 ? "" : "s");
    case Verdict::Unknown: return fmt::format("Unknown: nothing to change, but too little is known to judge {}.", whom);
    case Verdict::NeedsOperator: return when_an_operator_is_needed(report);
    case Verdict::Fixable: return when_fixable(report);
  }
  return {};
}

// If something hurts although nothing can be set, the headline opens with that, and not with "Optimal".
std::string headline(const Report& report) {
  std::string found;
  for (const Harm& harm : harms_of(report, Names::Shown)) found = phrase({found, harm.text});
  if (found.empty()) return verdict_sentence(report);
  if (has_tried_writing(report)) return phrase({verdict_sentence(report), "Found before writing:", found});
  if (report.plan.verdict == Verdict::Optimal) return found + " No setting needs a change.";
  return phrase({verdict_sentence(report), found});
}

std::string_view observer_text(ActivitySource source) {
  switch (source) {
    case ActivitySource::None: return "none, so submitters are unknown";
    case ActivitySource::Bpf: return "bpf, which sees each request's CPU";
    case ActivitySource::Perf: return "perf counters, which count requests by CPU";
    case ActivitySource::Interrupts: return "interrupts, whose counts show busy queues but not CPUs";
    case ActivitySource::Supposed: return "none; the submitters are supposed, from --submitters";
  }
  return {};
}

std::string host_text(const Processors& processors, Rows rows) {
  if (processors.online.empty()) return "its CPUs are unknown";
  std::vector<std::string> nodes;
  nodes.reserve(processors.nodes.size());
  for (const Node& node : processors.nodes) {
    nodes.push_back(fmt::format("{}: {}{}", number(node.id),
                                shortened(value_or_none(processors.online_cpus_of(node.id).list()), rows),
                                node.has_memory ? "" : ", no memory"));
  }
  const bool list_nodes = nodes.size() > 1 && (rows == Rows::All || nodes.size() <= 4);
  return phrase({fmt::format("{} on {}{}", counted(processors.online.size(), "CPU"), counted(nodes.size(), "node"),
                             list_nodes ? fmt::format(" ({})", fmt::join(nodes, "; ")) : ""),
                 processors.isolated.empty() ? "" : cpu_list(processors.isolated, rows) + " isolated"},
                ", ");
}

void add_summary(Page& page, const Report& report, Rows rows) {
  page.paragraph(phrase({headline(report), report.plan.advice.empty() ? "" : "See the advice below."}));
  page.row("host", host_text(report.snapshot.processors, rows));
  if (report.plan.controllers.empty()) return;
  page.row("observer", phrase({observer_text(report.activity.source), report.activity.limitation}, "; "));
  add_overload(page, report.plan.overloaded, report.plan.has_room, rows);
}

}  // namespace
}  // namespace report

std::string to_table(const Report& report, Rows rows) {
  std::vector<report::ReportedController> all_reported;
  all_reported.reserve(report.plan.controllers.size());
  for (const ControllerPlan& plan : report.plan.controllers) {
    all_reported.push_back({report.snapshot.controllers.at(all_reported.size()), plan});
  }
  std::vector<report::Entry> shared;
  for (const report::Entry& entry : report::final_entries(report)) {
    const auto owner = std::ranges::find_if(all_reported, [&](const report::ReportedController& reported) {
      return reported.controller.label() == entry.change->controller;
    });
    (owner == all_reported.end() ? shared : owner->entries).push_back(entry);
  }

  report::Page page;
  report::add_summary(page, report, rows);
  constexpr std::size_t most_volumes = 6;
  report::add_volumes(page, report::volumes_of(report), rows, most_volumes);
  report::add_controllers(page, report, all_reported, rows);
  if (!shared.empty()) {
    page.gap();
    page.paragraph("Settings that several controllers share");
    report::add_changes(page, report, shared, rows);
  }
  report::add_advice(page, report.plan.advice, rows);
  return page.text();
}

}  // namespace nvmebalance
