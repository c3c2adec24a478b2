#include "levers/irqbalance.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "discover/irq/irqbalance.hpp"
#include "levers/interrupt.hpp"
#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view script_for_bans = R"sh(
# irqbalance is silent for 10 s after a rescan, and dies if it answers a caller who has left. So wait for it.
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

std::vector<unsigned> irqs_only_in(std::string_view list, std::string_view other) {
  const std::set<IrqId> excluded = irqs_in(other);
  std::vector<unsigned> irqs;
  for (const IrqId irq : irqs_in(list)) {
    if (!excluded.contains(irq)) irqs.push_back(number(irq));
  }
  return irqs;
}

std::string irq_words(const std::vector<unsigned>& irqs) { return fmt::format("'{}'", fmt::join(irqs, " ")); }

Attempt<std::string> ask_for_bans(const Root& root, int pid, Duration patience) {
  const auto setup = ask_irqbalance(root, pid, patience);
  if (setup) return irq_list(setup->banned_irqs);
  if (setup.error().code != std::errc::timed_out) return write_error(Outcome::Status::Stale, setup.error());
  return write_error(Outcome::Status::Busy, {"irqbalance", "it does not answer just now"});
}

}  // namespace

Attempt<std::optional<std::string>> IrqbalanceDriver::change(const Target& target, const WriteRequest& request) const {
  using enum Outcome::Status;
  const auto pid = static_cast<int>(target.setting.incarnation);
  const auto present = ask_for_bans(target.root, pid, Duration{200});
  if (!present) return tl::unexpected(present.error());
  if (const auto same = compare("irqbalance", *present, request); !same) return tl::unexpected(same.error());

  const auto sent = send_bans(target.root, pid, irqs_in(request.values.front()));
  if (!sent) return write_error(sent.error().code == std::errc::timed_out ? Busy : Failed, sent.error());
  // The command has no reply, and may keep irqbalance from answering for one of its intervals.
  if (const auto written = ask_for_bans(target.root, pid, irqbalance_patience)) return *written;
  return tl::unexpected(WriteError{Busy, {"irqbalance", "it has not confirmed the new list yet"}, true});
}

// Bans last for as long as the process that took them.
bool IrqbalanceDriver::may_return(const SettingId& /*id*/, std::uint64_t incarnation, const Snapshot& snapshot) const {
  return snapshot.irqbalance.running && std::cmp_equal(incarnation, snapshot.irqbalance.pid);
}

ShellSteps IrqbalanceDriver::as_shell(const Change& change, const Snapshot& snapshot) const {
  const std::vector<unsigned> added = irqs_only_in(change.to, change.from);
  const std::vector<unsigned> removed = irqs_only_in(change.from, change.to);
  ShellSteps steps{.functions = {script_for_bans},
                   .checks = {"find_irqbalance"},
                   .apply = {fmt::format("bans {} {}", irq_words(added), irq_words(removed))},
                   .undo = {fmt::format("bans {} {}", irq_words(removed), irq_words(added))}};
  for (const auto& [id, setting] : snapshot.settings) {
    if (setting.irq && std::ranges::binary_search(added, number(*setting.irq))) add_owner_check(setting, steps);
  }
  return steps;
}

}  // namespace nvmebalance
