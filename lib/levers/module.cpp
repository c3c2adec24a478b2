#include "levers/module.hpp"

#include <cerrno>

#include "discover/nvme/read_module.hpp"
#include "levers/interrupt.hpp"

namespace nvmebalance {

Attempt<std::optional<std::string>> ModuleDriver::change(const Target& target, const WriteRequest& request) const {
  auto result = FileDriver::change(target, request);
  if (result || result.error().status != Outcome::Status::Failed) return result;
  const std::string path = name(target.setting);
  if (!reading::says_down(target.root.read(path).value_or(""))) return result;
  return write_error(Outcome::Status::Busy, {path, "its queue is down"});
}

bool ModuleDriver::is_same(const Target& target) const {
  const Setting& setting = target.setting;
  const std::string path = name(setting);
  return target.root.exists(path) &&
         (setting.incarnation == 0 ||
          reading::module_incarnation(target.root, path, setting.irq) == setting.incarnation);
}

Outcome::Status ModuleDriver::status_of(const Target& /*target*/, const WriteRequest& /*request*/, int error) const {
  // The CPU has gone offline or left the vector's mask, or the queue is no longer one that can move.
  const bool has_changed = error == ENXIO || error == EDOM || error == ENODATA || error == EMEDIUMTYPE;
  return has_changed ? Outcome::Status::Stale : Outcome::Status::Failed;
}

// Once the kernel has chosen again, nothing of our move is left to undo. So a hotplug counts as a reset.
Driver::Cause ModuleDriver::cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                            const Disturbances& disturbances) const {
  if (disturbances.reset.contains(id.device)) return Cause::Reset;
  const Queue* queue = queue_named_by(id, snapshot);
  const CpuSet own = queue != nullptr ? queue->cpus : CpuSet{};
  if (id.kind == SettingKind::ManagedIrqCpu) {
    // A CPU that went offline and came back while nobody listened leaves no other trace.
    const bool is_hotplug = !disturbances.is_complete || own.intersects(disturbances.hotplugged) ||
                            !snapshot.processors.online.covers(CpuSet::list_or_empty(entry.written));
    return is_hotplug ? Cause::Reset : Cause::Somebody;
  }
  // A reconnect leaves no trace, and may have sent no event that we saw. It is known by the driver's choice: the CPU
  // that it chose before or, on newer kernels, any of the queue's own.
  const Setting& setting = snapshot.settings.at(id);
  const bool is_reconnect =
      setting.value == entry.original || (!disturbances.is_complete && own.covers(setting.cpus()));
  return is_reconnect ? Cause::Reset : Cause::Somebody;
}

ShellSteps ModuleDriver::as_shell(const Change& change, const Snapshot& snapshot) const {
  ShellSteps steps = FileDriver::as_shell(change, snapshot);
  if (const Setting& setting = snapshot.settings.at(change.setting); setting.irq) add_owner_check(setting, steps);
  return steps;
}

}  // namespace nvmebalance
