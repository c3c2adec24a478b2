#include "report/gain.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "report/changes.hpp"
#include "report/phrases.hpp"

namespace nvmebalance::report {
namespace {

constexpr double least_rise = 0.01;

std::optional<double> part_of(const Locality& locality, Part part) {
  const auto found = locality.parts.find(part);
  return found == locality.parts.end() ? std::nullopt : found->second;
}

// "from 0-20% to 100%", over the controllers for which the figure rises. Empty if it does for none.
std::string rise_of(const Plan& plan, const auto& figure) {
  std::vector<std::optional<double>> before, after;
  for (const ControllerPlan& controller : plan.controllers) {
    const std::optional<double> now = figure(controller.now), planned = figure(controller.planned);
    if (controller.verdict != Verdict::Fixable || !now || !planned || *planned - *now < least_rise) continue;
    before.push_back(now);
    after.push_back(planned);
  }
  return before.empty() ? "" : fmt::format("from {} to {}", percent(before), percent(after));
}

std::string what_gets_better(const Plan& plan, const std::vector<Change>& changes) {
  if (const auto rise = rise_of(plan, [](const Locality& one) { return one.overall; }); !rise.empty()) {
    return fmt::format("The share of I/O that finishes on its submitter's node would rise {}.", rise);
  }
  if (const auto rise = rise_of(plan, [](const Locality& one) { return one.cache; }); !rise.empty()) {
    return fmt::format("The share of I/O that finishes in its submitter's cache would rise {}.", rise);
  }
  if (std::ranges::count(changes, Reason::FollowWorker, &Change::reason) > 0) {
    return "Replies would be received beside the worker that reads them, so that they change node once less.";
  }
  // The first changes may only prepare for the last, as a ban from irqbalance does.
  return fmt::format("The aim: {}.", reason_text(changes.back()));
}

}  // namespace

bool receive_path_joins_remote_worker(const ControllerPlan& plan) {
  const auto now = part_of(plan.now, Part::Receive), planned = part_of(plan.planned, Part::Receive);
  return now && planned && *now - *planned >= least_rise &&
         part_of(plan.planned, Part::Worker) <= *planned + least_rise;
}

std::string gain_of(const Report& report) {
  const std::vector<Change>& changes = report.plan.changes.empty() ? report.plan.withheld : report.plan.changes;
  if (changes.empty()) return {};
  const bool is_in_doubt =
      std::ranges::any_of(changes, [](const Change& change) { return change.explanation.may_be_refused; });
  return phrase({what_gets_better(report.plan, changes),
                 is_in_doubt
                     ? "But the kernel may refuse: it manages most vectors itself, and this one tells only when "
                       "a write is tried."
                     : ""});
}

}  // namespace nvmebalance::report
