#include "report/changes.hpp"

#include <fmt/format.h>

#include <set>

#include "base/text.hpp"
#include "levers/driver.hpp"
#include "report/phrases.hpp"

namespace nvmebalance {
namespace report {

std::vector<Entry> entries_of(const Report& report) {
  std::vector<Entry> entries;
  std::set<SettingId> tried;
  if (report.outcomes) {
    for (const Outcome& outcome : *report.outcomes) {
      entries.push_back({.change = &outcome.change, .outcome = &outcome});
      tried.insert(outcome.change.setting);
    }
  }
  for (const Change& change : report.plan.changes) {
    if (!tried.contains(change.setting)) entries.push_back({.change = &change});
  }
  for (const Change& change : report.plan.withheld) entries.push_back({.change = &change, .withheld = true});
  return entries;
}

std::string_view status_name(Outcome::Status status) {
  switch (status) {
    case Outcome::Status::Written: return "written";
    case Outcome::Status::Refused: return "refused";
    case Outcome::Status::Stale: return "stale";
    case Outcome::Status::NoFreeVector: return "no-free-vector";
    case Outcome::Status::Busy: return "busy";
    case Outcome::Status::Blocked: return "blocked";
    case Outcome::Status::Failed: return "failed";
  }
  return {};
}

std::string_view status_explanation(const Outcome& outcome) {
  switch (outcome.status) {
    case Outcome::Status::Written: return "done";
    case Outcome::Status::Refused: return driver_of(outcome.change.setting.kind).refusal();
    case Outcome::Status::Stale: return "it changed after it was read";
    case Outcome::Status::NoFreeVector: return "that CPU has no free vector";
    case Outcome::Status::Busy: return "it cannot be written just now";
    case Outcome::Status::Blocked: return "the write has not returned yet";
    case Outcome::Status::Failed: return "the write failed";
  }
  return {};
}

std::string subject_of(const Change& change) {
  const SettingId& setting = change.setting;
  const Owner owner = kind_of(setting.kind).owner;
  if (owner == Owner::Host) return {};
  return owner == Owner::Controller && !change.controller.empty() ? setting.item
                                                                  : phrase({setting.device, setting.item});
}

std::string reason_text(const Change& change) {
  return phrase({explanation_of(change.reason), change.explanation.cause}, ", because ");
}

std::string why_it_changes(const Change& change) {
  return phrase({reason_text(change), change.explanation.may_be_refused ? "the kernel may refuse it" : ""}, "; ");
}

std::string_view value_or_none(const std::string& value) { return value.empty() ? "none" : std::string_view{value}; }

}  // namespace report

std::string describe(const Change& change) {
  const Explanation& explanation = change.explanation;
  const std::string what = report::phrase({change.controller, report::name_list(explanation.controllers, Rows::Folded),
                                           name_of(change.setting.kind), report::subject_of(change)});
  std::string line =
      fmt::format("{}: {} -> {} ({}: {})", what, report::value_or_none(change.from), report::value_or_none(change.to),
                  name_of(change.reason), report::why_it_changes(change));
  if (explanation.locality_before && explanation.locality_after) {
    line += fmt::format("; locality {} before, {} expected after", report::percent(*explanation.locality_before),
                        report::percent(*explanation.locality_after));
  }
  return printable(line);
}

std::string describe(const Outcome& outcome) {
  // What was doubted or expected before the write is now known, or will not come about.
  Change change = outcome.change;
  change.explanation.may_be_refused = false;
  if (outcome.status != Outcome::Status::Written) change.explanation.locality_after.reset();
  std::string line = describe(change);
  if (outcome.status == Outcome::Status::Written)
    return outcome.error ? line + "; " + printable(outcome.error->cause) : line;
  line += fmt::format("; {}", report::status_explanation(outcome));
  return outcome.error ? line + ": " + printable(outcome.error->message()) : line;
}

}  // namespace nvmebalance
