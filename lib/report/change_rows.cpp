#include <fmt/core.h>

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
  if (entry.outcome == nullptr || entry.is(Outcome::Status::Written)) {
    return std::string{explanation_of(entry.change->reason)};
  }
  // Without a system error, a refusal is our own, and only its text tells why.
  const auto& error = entry.outcome->error;
  if (error && (entry.is(Outcome::Status::Failed) || (entry.is(Outcome::Status::Refused) && !error->code)))
    return error->cause;
  return std::string{status_explanation(*entry.outcome)};
}

// The value that all have, else the CPUs that their values cover.
std::string common_value(std::span<const Entry> entries, std::string Change::* value, Rows rows) {
  const std::string& first = entries.front().change->*value;
  if (std::ranges::all_of(entries, [&](const Entry& entry) { return entry.change->*value == first; })) {
    return shortened(value_or_none(first), rows);
  }
  CpuSet all;
  for (const Entry& entry : entries) {
    const auto cpus = CpuSet::parse_list(entry.change->*value);
    if (!cpus) return "various";
    all |= *cpus;
  }
  return "within " + shortened(all.list(), rows);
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
  const std::string what =
      like.size() == 1
          ? phrase({name_controller ? first.controller : "", kind, subjects.front(), irq_of(report, first)})
          : phrase({fmt::format("{} x", like.size()), kind, name_list(subjects, rows)});
  page.row(label_of(like.front()), fmt::format("{}: {} -> {}; {}", what, common_value(like, &Change::from, rows),
                                               common_value(like, &Change::to, rows), remark_on(like.front())));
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
