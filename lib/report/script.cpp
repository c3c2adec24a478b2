#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "levers/driver.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"

namespace nvmebalance {
namespace report {
namespace {

constexpr std::string_view script_opening = R"(#!/bin/bash
# The writes that nvmebalance plans for one host. Run it as root; with the argument `undo` it puts the old values
# back. It keeps no journal and does not follow the load. A reboot undoes it, and a drive's reset its own part.
# If NVMEBALANCE_ROOT names a directory, /proc, /sys and /run are taken to be below it.
)";

constexpr std::string_view script_basics = R"(
set -u
export LC_ALL=C
root=${NVMEBALANCE_ROOT:-}
status=0

problem() {
  echo "$*" >&2
  status=1
}
)";

constexpr std::string_view script_closing = R"sh(
action=${1:-apply}
if [[ $# -gt 1 || ($action != apply && $action != undo) ]]; then
  echo "usage: $0 [undo]" >&2
  exit 2
fi
check
if ((status != 0)); then
  echo "Nothing was written. Make a new script with: nvmebalance plan --format script" >&2
  exit 1
fi
if [[ $action == undo ]]; then undo; else apply; fi
exit "$status"
)sh";

// Each of `more` that `all` does not have yet.
template <typename T>
void add_new(std::vector<T>& all, const std::vector<T>& more) {
  for (const T& one : more) {
    if (std::ranges::find(all, one) == all.end()) all.push_back(one);
  }
}

// It defines only the functions that it calls, so that it stays short enough to review.
std::string script_body(const Report& report) {
  ShellSteps all;
  for (const Change& change : report.plan.changes) {
    ShellSteps steps = driver_of(change.setting.kind).as_shell(change, report.snapshot);
    add_new(all.functions, steps.functions);
    add_new(all.checks, steps.checks);
    all.apply.push_back("# " + describe(change));
    all.apply.insert(all.apply.end(), steps.apply.begin(), steps.apply.end());
    if (kind_of(change.setting.kind).undo == Undo::Never) {
      steps.undo.insert(steps.undo.begin(), "# Only a new connect hands this back to the kernel.");
    }
    all.undo.insert(all.undo.begin(), steps.undo.begin(), steps.undo.end());
  }
  return fmt::format(
      "{}{}\n# IRQ numbers change between boots, so all is checked before anything is written.\n"
      "check() {{\n  {}\n}}\n\napply() {{\n  {}\n}}\n\nundo() {{\n  {}\n}}\n",
      script_basics, fmt::join(all.functions, ""), fmt::join(all.checks, "\n  "), fmt::join(all.apply, "\n  "),
      fmt::join(all.undo, "\n  "));
}

std::string script_notes(const Report& report) {
  Page page;
  if (!report.snapshot.controllers.empty()) page.gap();
  for (const Controller& controller : report.snapshot.controllers) {
    page.paragraph(phrase({controller.name, controller.transport, controller.address, controller.model}, ", "));
  }
  if (!report.plan.withheld.empty()) {
    page.gap();
    page.paragraph("Wanted but withheld, and so not in this script:");
    for (const Change& change : report.plan.withheld) page.command(describe(change));
  }
  add_advice(page, report.plan.advice, Rows::All);

  std::string text;
  for (std::string_view rest = page.text(); !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    text += fmt::format("#{}{}", line == "\n" ? "" : " ", line);
    rest.remove_prefix(line.size());
  }
  return text;
}

}  // namespace
}  // namespace report

std::string to_script(const Report& report) {
  const std::string opening = std::string{report::script_opening} + report::script_notes(report);
  if (report.plan.changes.empty()) return opening + "\necho 'There is nothing to write.'\n";
  return opening + report::script_body(report) + std::string{report::script_closing};
}

}  // namespace nvmebalance
