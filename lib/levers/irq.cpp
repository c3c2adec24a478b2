#include "levers/irq.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>

#include "discover/irq/interrupt_names.hpp"
#include "levers/interrupt.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view script_for_effective = R"sh(
# await_irq IRQ CPUS: a vector may move only with its next interrupt, and a wider mask then leaves it there.
await_irq() {
  local try
  for ((try = 0; try < 20; try++)); do
    [[ $(<"$root/proc/irq/$1/effective_affinity_list") == "$2" ]] && return
    sleep 0.05
  done
  echo "IRQ $1 is idle, so it stays on the CPU that it is on" >&2
}
)sh";

}  // namespace

std::string IrqDriver::effective(const Target& target) const {
  const std::string path = fmt::format("/proc/irq/{}/effective_affinity_list", number(target.setting.irq.value()));
  return CpuSet::list_or_empty(target.root.read(path).value_or("")).list();
}

bool IrqDriver::is_same(const Target& target) const {
  const Setting& setting = target.setting;
  if (!irq_belongs_to(target.root, setting.irq.value(), setting.owner) || !target.root.exists(*setting.path))
    return false;
  // Handlers' names are reused too: after a rebind, another drive can be nvme0.
  return setting.incarnation == 0 || reading::irq_incarnation(target.root, *setting.irq) == setting.incarnation;
}

Outcome::Status IrqDriver::status_of(const Target& target, const WriteRequest& request, int error) const {
  using enum Outcome::Status;
  if (error == EIO || error == EPERM) return Refused;
  if (error == ENOSPC) return NoFreeVector;
  return error == EINVAL && !are_all_online(target.root, request.values.back()) ? Stale : Failed;
}

bool IrqDriver::may_return(const SettingId& id, std::uint64_t /*incarnation*/, const Snapshot& snapshot) const {
  if (kind_of(id.kind).owner == Owner::Controller) return queue_named_by(id, snapshot) != nullptr;
  const auto nic = snapshot.nics.find(id.device);
  if (nic == snapshot.nics.end()) return false;
  // A NIC that is down or being rebuilt has no handlers for its queues, but its driver may keep our masks.
  const auto& vectors = nic->second.vectors;
  return std::ranges::none_of(vectors, &NicVector::serves_a_queue) ||
         std::ranges::any_of(vectors, [](const NicVector& entry) { return !entry.vector.affinity; });
}

Driver::Cause IrqDriver::cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                         const Disturbances& disturbances) const {
  return cause_of_new_mask(id, entry, snapshot, disturbances);
}

ShellSteps IrqDriver::as_shell(const Change& change, const Snapshot& snapshot) const {
  const Setting& setting = snapshot.settings.at(change.setting);
  ShellSteps steps = FileDriver::as_shell(change, snapshot);
  add_owner_check(setting, steps);
  steps.apply = {put_command(change, masks_to_try(change.to, snapshot.processors))};
  steps.undo.clear();
  if (const std::string fired_on = value_to_undo(snapshot, change); fired_on != change.from) {
    steps.functions.push_back(script_for_effective);
    steps.undo = {put_command(change, {fired_on}), fmt::format("await_irq {} {}", number(*setting.irq), fired_on)};
  }
  steps.undo.push_back(put_command(change, masks_to_try(change.from, snapshot.processors)));
  if (setting.restarts_queue) {
    const std::string pause = fmt::format("sleep {}", std::chrono::duration<double>{queue_restart_time}.count());
    steps.apply.push_back(pause);
    steps.undo.push_back(pause);
  }
  return steps;
}

}  // namespace nvmebalance
