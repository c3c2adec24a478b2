#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "history/reconcile.hpp"
#include "model/irq_list.hpp"
#include "report/phrases.hpp"
#include "report/sections.hpp"

namespace nvmebalance {
namespace report {
namespace {

constexpr std::string_view script_opening = R"(#!/bin/bash
# The writes that nvmebalance plans for one host. Run it as root; with the argument `undo` it puts the old values
# back. It keeps no journal and does not follow the load. A reboot or a controller's reset undoes it.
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

constexpr std::string_view script_for_files = R"sh(
exists() { [[ -e $root$1 ]] || problem "$1 has gone"; }

# put FILE VALUE [INSTEAD]: the second value is for a kernel that no longer takes the first.
put() {
  local file=$1 value error
  for value in "${@:2}"; do
    error=$({ echo "$value" >"$root$file"; } 2>&1) && return
  done
  case $EUID:$file:${error##*: } in
    0:/proc/irq/*:'Input/output error' | 0:/proc/irq/*:'Operation not permitted')
      echo "$file: the kernel manages this vector, so it stays" >&2 ;;
    *) problem "$file: ${error##*: }" ;;
  esac
}
)sh";

constexpr std::string_view script_for_irqs = R"sh(
# owns IRQ HANDLER
owns() {
  local actions=$root/sys/kernel/irq/$1/actions
  [[ -d $root/proc/irq/$1/$2 || (-r $actions && ,$(<"$actions"), == *,"$2",*) ]] ||
    problem "IRQ $1 does not belong to $2"
}
)sh";

constexpr std::string_view script_for_threads = R"sh(
# serves THREAD IRQ HANDLER: older kernels keep 15 letters of a thread's name.
serves() {
  local shown name
  shown=$(cat "$root/proc/$1/comm" 2>/dev/null)
  for name in "irq/$2-$3" "irq/$2-s-$3"; do
    [[ $shown == "$name" || $shown == "${name:0:15}" ]] && return
  done
  problem "thread $1 does not serve IRQ $2"
}

# pin THREAD CPUS [INSTEAD]
pin() {
  local cpus
  if [[ -n $root ]]; then
    echo "thread $1 stays: threads are moved only on the live host" >&2
    return
  fi
  for cpus in "${@:2}"; do
    taskset --cpu-list --pid "$cpus" "$1" >/dev/null && return
  done
  problem "thread $1 did not move"
}
)sh";

constexpr std::string_view script_for_bans = R"sh(
# irqbalance is deaf for 10 s after a rescan, and dies if it answers a caller who has left. So wait for it.
tell_irqbalance() { printf '%b' "$1" | socat -t 120 - "UNIX-CONNECT:$socket" 2>/dev/null; }

# A killed irqbalance leaves its socket behind.
find_irqbalance() {
  command -v socat >/dev/null || { problem "socat is needed to talk to irqbalance" && return; }
  for socket in "$root"/run/irqbalance/irqbalance*.sock; do
    [[ $(tell_irqbalance setup) == *BANNED* ]] && return
  done
  socket=
  echo "irqbalance does not answer, so its bans stay as they are; if it runs, it may move these vectors" >&2
}

# bans ADD REMOVE: irqbalance takes only a whole list, so other people's bans are read and sent again.
bans() {
  [[ -n $socket ]] || return
  local setup irq list='' command
  setup=$(tell_irqbalance setup)
  [[ $setup == *BANNED* ]] || { problem "irqbalance has stopped answering" && return; }
  for irq in $(grep -o 'IRQ [0-9]*' <<<"$setup" | cut -c5-) $1; do
    [[ "$list $2 " == *" $irq "* ]] || list+=" $irq"
  done
  command="settings ban irqs${list:- NONE}"
  ((${#command} < 499)) || { problem "irqbalance cannot take so many bans" && return; }
  # Older versions read past the last number unless a NUL ends it.
  tell_irqbalance "$command${list:+\\0}" || problem "irqbalance did not take the bans"
}
)sh";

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

enum class Way { Apply, Undo };

bool is_ban(const Change& change) { return change.setting.kind == SettingKind::IrqbalanceBan; }

std::vector<unsigned> irqs_only_in(std::string_view list, std::string_view other) {
  const std::set<IrqId> excluded = parse_irq_list(other).value_or(std::set<IrqId>{});
  std::vector<unsigned> irqs;
  for (const IrqId irq : parse_irq_list(list).value_or(std::set<IrqId>{})) {
    if (!excluded.contains(irq)) irqs.push_back(number(irq));
  }
  return irqs;
}

std::string irq_words(const std::vector<unsigned>& irqs) { return fmt::format("'{}'", fmt::join(irqs, " ")); }

// An old mask may name CPUs that are absent, which some kernels show but do not take.
std::vector<std::string> values_to_try(const Change& change, Way way, const Processors& processors) {
  std::vector values{way == Way::Undo ? change.from : change.to};
  if (!is_interrupt_affinity(change.setting.kind)) return values;
  const CpuSet usable = CpuSet::list_or_empty(values[0]) & processors.online;
  if (!usable.empty() && usable.list() != values[0]) values.push_back(usable.list());
  return values;
}

std::string script_command(const Change& change, Way way, const Snapshot& snapshot) {
  if (is_ban(change)) {
    const std::string added = irq_words(irqs_only_in(change.to, change.from));
    const std::string removed = irq_words(irqs_only_in(change.from, change.to));
    return way == Way::Undo ? phrase({"bans", removed, added}) : phrase({"bans", added, removed});
  }
  std::string command = change.path ? "put " + shell_word(*change.path)
                                    : fmt::format("pin {}", snapshot.settings.at(change.setting).thread.value());
  for (const std::string& value : values_to_try(change, way, snapshot.processors)) {
    command += ' ' + shell_word(trim(value_to_file(change.setting.kind, value, change.path.value_or(""))));
  }
  return command;
}

std::string script_checks(const Report& report) {
  std::vector<std::string> checks;
  const auto add = [&](std::string check) {
    if (std::ranges::find(checks, check) == checks.end()) checks.push_back(std::move(check));
  };
  const auto add_owner = [&](const Setting& setting) {
    if (setting.irq) add(fmt::format("owns {} {}", number(*setting.irq), shell_word(setting.owner)));
  };
  for (const Change& change : report.plan.changes) {
    if (is_ban(change)) {
      const auto added = irqs_only_in(change.to, change.from);
      for (const auto& [id, setting] : report.snapshot.settings) {
        if (setting.irq && std::ranges::binary_search(added, number(*setting.irq))) add_owner(setting);
      }
      add("find_irqbalance");
      continue;
    }
    const Setting& setting = report.snapshot.settings.at(change.setting);
    add_owner(setting);
    if (change.path) add("exists " + shell_word(*change.path));
    if (setting.thread) {
      add(fmt::format("serves {} {} {}", *setting.thread, number(setting.irq.value()), shell_word(setting.owner)));
    }
  }
  return fmt::format(
      "\n# IRQ numbers change between boots, so all is checked before anything is written.\n"
      "check() {{\n  {}\n}}\n",
      fmt::join(checks, "\n  "));
}

std::string script_writes(const Report& report) {
  std::string text = "\napply() {\n";
  for (const Change& change : report.plan.changes) {
    text += fmt::format("  # {}\n  {}\n", describe(change), script_command(change, Way::Apply, report.snapshot));
  }
  text += "}\n\nundo() {\n";
  for (auto change = report.plan.changes.rbegin(); change != report.plan.changes.rend(); ++change) {
    if (change->setting.kind == SettingKind::IoCpu) text += "  # Only a new connect hands this back to the kernel.\n";
    text += fmt::format("  {}\n", script_command(*change, Way::Undo, report.snapshot));
  }
  return text + "}\n";
}

// Only those that it calls, so that the script stays short enough to review.
std::string script_functions(std::string_view checks) {
  std::string text{script_basics};
  if (checks.find("\n  exists ") != std::string_view::npos) text += script_for_files;
  if (checks.find("\n  owns ") != std::string_view::npos) text += script_for_irqs;
  if (checks.find("\n  serves ") != std::string_view::npos) text += script_for_threads;
  if (checks.find("\n  find_irqbalance") != std::string_view::npos) text += script_for_bans;
  return text;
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
  const std::string checks = report::script_checks(report);
  return opening + report::script_functions(checks) + checks + report::script_writes(report) +
         std::string{report::script_closing};
}

}  // namespace nvmebalance
