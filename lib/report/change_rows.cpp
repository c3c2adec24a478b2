#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "report/grouping.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"

namespace nvmebalance::report {
namespace {

constexpr std::size_t most_unfolded_changes = 4;

std::string_view label_of(const Entry& entry) {
  if (entry.withheld) return "withheld";
  if (entry.outcome == nullptr) return "change";
  if (entry.is(Outcome::Status::Written)) return "changed";
  return entry.is(Outcome::Status::Failed) ? "FAILED" : "not changed";
}

// Why it was wanted, or why it did not happen.
std::string remark_on(const Entry& entry) {
  if (entry.outcome == nullptr) return why_it_changes(*entry.change);
  if (entry.is(Outcome::Status::Written)) return reason_text(*entry.change);
  // Without a system error, a refusal is our own, and only its text tells why.
  const auto& error = entry.outcome->error;
  if (error && (entry.is(Outcome::Status::Failed) || (entry.is(Outcome::Status::Refused) && !error->code)))
    return error->cause;
  return std::string{status_explanation(*entry.outcome)};
}

// "0-15 -> 4". A vector's mask may name CPUs that the host could never have, and those would only puzzle the reader.
std::string from_and_to(const Report& report, const Change& change, Rows rows) {
  std::string from = change.from;
  if (change.reason == Reason::OutsideQueue) {
    const CpuSet online = CpuSet::list_or_empty(from) & report.snapshot.processors.online;
    if (!online.empty()) from = online.list();
  }
  return fmt::format("{} -> {}", shortened(value_or_none(from), rows), shortened(value_or_none(change.to), rows));
}

// "for CPUs 0-3", if it is those CPUs that call for the change.
std::string queue_users(const Report& report, const Change& change, Rows rows) {
  const Controller* controller = report.snapshot.controller_of(change.setting);
  if (change.reason != Reason::OutsideQueue || controller == nullptr) return {};
  CpuSet cpus;
  for (const Queue& queue : controller->queues) {
    if (queue.vector && queue.vector->affinity == change.setting)
      cpus |= queue.cpus & report.snapshot.processors.online;
  }
  return cpus.empty() ? "" : "for " + cpu_list(cpus, rows);
}

std::string irq_of(const Report& report, const Change& change) {
  const auto setting = report.snapshot.settings.find(change.setting);
  if (setting == report.snapshot.settings.end() || !setting->second.irq) return {};
  return fmt::format("(IRQ {})", number(*setting->second.irq));
}

void add_change_row(Page& page, const Report& report, std::span<const Entry> like, bool name_controller, Rows rows) {
  const Change& first = *like.front().change;
  const std::string_view kind = name_of(first.setting.kind);
  const auto subjects = mapped(like, [](const Entry& entry) { return subject_of(*entry.change); });
  const std::string values = from_and_to(report, first, rows);
  const std::string remark = remark_on(like.front());
  const auto first_as = [&](std::string_view noun) {
    return phrase({name_controller ? first.controller : "", noun, subjects.front(), irq_of(report, first),
                   queue_users(report, first, rows)});
  };
  const std::string what =
      like.size() == 1 ? first_as(kind) : phrase({fmt::format("{} x", like.size()), kind, name_list(subjects, rows)});
  const auto is_alike = [&](const Entry& entry) {
    return entry.change->from == first.from && entry.change->to == first.to;
  };
  page.row(label_of(like.front()), std::ranges::all_of(like, is_alike)
                                       ? fmt::format("{}: {}; {}", what, values, remark)
                                       : fmt::format("{}: {}; for example {}: {}", what, remark, first_as(""), values));
}

}  // namespace

void add_changes(Page& page, const Report& report, std::span<const Entry> entries, Rows rows) {
  const bool unfold = rows == Rows::All || entries.size() <= most_unfolded_changes;
  const bool several = grouped(entries, [](const Entry& entry) { return entry.change->controller; }).size() > 1;
  const auto likeness = [&](const Entry& entry) {
    return std::tuple{label_of(entry), entry.change->setting.kind, remark_on(entry), unfold ? entry.change : nullptr};
  };
  for (const auto& like : grouped(entries, likeness)) add_change_row(page, report, like, several, rows);
}

}  // namespace nvmebalance::report
