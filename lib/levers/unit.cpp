#include "levers/unit.hpp"

#include <fmt/format.h>

#include <functional>
#include <thread>
#include <tuple>

#include "base/time.hpp"
#include "discover/cgroup/unit_groups.hpp"
#include "levers/systemd.hpp"

namespace nvmebalance {
namespace {

// systemd keeps the property across a restart, which is over before we could react. So a narrow unit gets a companion
// that systemd stops first, and which then runs this. It also removes the drop-in, which no call on the bus does and
// which would override the unit's own file; CPUs that this has hidden meanwhile take a reload. Its arguments are the
// unit, our CPUs, and the drop-in's possible paths.
constexpr const char* widening_script = R"sh(unit=$1 ours=$2; shift 2
if [ "$(systemctl show --value -p AllowedCPUs -- "$unit" | tr ' ' ,)" = "$ours" ]; then
  for cpus in "$(cat /sys/devices/system/cpu/possible)" ""; do
    systemctl set-property --runtime -- "$unit" AllowedCPUs="$cpus" || exit
  done
fi
hidden=$(systemctl cat -- "$unit" | grep '^ *AllowedCPUs *= *[0-9]')
for file; do
  [ -f "$file" ] || continue
  case $(sed -n 's/^AllowedCPUs=//p' "$file" | tail -n 1 | tr ' ' ,) in
    "" | "$ours")
      rm "$file" && rmdir --ignore-fail-on-non-empty "$(dirname "$file")"
      [ -z "$hidden" ] || systemctl daemon-reload ;;
  esac
done)sh";

std::string companion_of(const std::string& unit) { return fmt::format("nvmebalance-widen@{}.service", unit); }

Result<std::string> present_cpus(const Root& root, const std::string& unit) {
  return allowed_cpus(root, unit, running_group(root, unit)).map([](const auto& cpus) { return cpus.value_or(""); });
}

// systemd answers a call before it has done all that follows from it.
Result<void> await_systemd(const std::string& unit, std::string_view otherwise, const std::function<bool()>& is_done) {
  const Time deadline = Time::clock::now() + std::chrono::seconds{10};
  for (; !is_done(); std::this_thread::sleep_for(Duration{20})) {
    if (Time::clock::now() >= deadline) return failure(unit, otherwise);
  }
  return {};
}

Result<void> allow(const Root& root, const Systemd& systemd, const std::string& unit, const CpuSet& cpus,
                   const std::string& value) {
  return systemd.set_allowed_cpus(unit, cpus).and_then([&] {
    return await_systemd(unit, "systemd took the CPUs, but the unit's cpuset does not have them",
                         [&] { return present_cpus(root, unit) == value; });
  });
}

// Clearing the property alone would leave the tasks on the narrow set.
Result<void> widen(const Root& root, const Systemd& systemd, const std::string& unit) {
  return root.read("/sys/devices/system/cpu/possible")
      .and_then(CpuSet::parse_list)
      .and_then([&](const CpuSet& all) { return allow(root, systemd, unit, all, ""); })
      .and_then([&] { return systemd.set_allowed_cpus(unit, {}); });
}

Result<void> stop_companion(const Systemd& systemd, const std::string& unit) {
  const std::string name = companion_of(unit);
  return systemd.stop(name).and_then(
      [&] { return await_systemd(name, "it does not stop", [&] { return !systemd.is_loaded(name); }); });
}

Result<void> narrow(const Root& root, const Systemd& systemd, const std::string& unit, const std::string& cpus) {
  Systemd::StopHook companion{.name = companion_of(unit),
                              .description = "Give a unit that nvmebalance has placed all CPUs before it stops",
                              .before_stop_of = unit,
                              .needs_file = runtime_drop_ins(unit),
                              .command = {"/bin/sh", "-s", "--", unit, cpus},
                              .input = widening_script};
  companion.command.insert(companion.command.end(), companion.needs_file.begin(), companion.needs_file.end());
  const auto has_started = [&] { return systemd.is_steady(companion.name); };
  const auto narrowed = allow(root, systemd, unit, CpuSet::list_or_empty(cpus), cpus)
                            .and_then([&] { return systemd.start(companion); })
                            .and_then([&] { return await_systemd(companion.name, "it does not start", has_started); });
  if (!narrowed) std::ignore = widen(root, systemd, unit);
  return narrowed;
}

}  // namespace

Attempt<std::optional<std::string>> UnitDriver::change(const Target& target, const WriteRequest& request) const {
  using enum Outcome::Status;
  const std::string& unit = target.setting.owner;
  const std::string& to = request.values.front();
  const auto present = present_cpus(target.root, unit);
  if (!present) return write_error(Failed, present.error());
  if (const auto same = compare(unit, *present, request); !same) return tl::unexpected(same.error());
  const auto systemd = Systemd::connect(target.root);
  if (!systemd) return write_error(Failed, systemd.error());

  // The companion could not start before such a unit has, and so would not be there for its stop.
  if (!to.empty() && !systemd->is_steady(unit)) return write_error(Busy, {unit, "it is starting or stopping"});

  Result<void> done = request.from.empty() ? Result<void>{} : widen(target.root, *systemd, unit);
  if (done) done = stop_companion(*systemd, unit);
  if (done && !to.empty()) {
    const auto is_set = systemd->has_allowed_cpus(unit);
    if (is_set.value_or(false)) return write_error(Refused, {unit, "its AllowedCPUs= names every CPU"});
    done = is_set ? narrow(target.root, *systemd, unit, to) : failure(is_set);
  }
  if (!done) return tl::unexpected(WriteError{Failed, done.error(), true});
  return present_cpus(target.root, unit).value_or(to);
}

// A companion that stayed would clear the operator's CPUs if they happened to be the same as ours.
void UnitDriver::let_go(const Root& root, const SettingId& id) const {
  const Root::Call stop = [](const Root& below, const std::string& name) {
    return Systemd::connect(below).and_then([&](const Systemd& systemd) { return systemd.stop(name); }).map([] {
      return std::string{};
    });
  };
  std::ignore = root.call_with_deadline("systemd", stop, companion_of(id.device));
}

// Its companion gives it all CPUs whenever it restarts.
Driver::Cause UnitDriver::cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                          const Disturbances& /*disturbances*/) const {
  return snapshot.settings.at(id).value == entry.original ? Cause::Reset : Cause::Somebody;
}

// A script would leave a narrow unit with nobody to widen it when it is short of CPU.
ShellSteps UnitDriver::as_shell(const Change& /*change*/, const Snapshot& /*snapshot*/) const {
  return {.checks = {":"}, .apply = {"echo 'Only the service changes the CPUs of a unit.' >&2"}, .undo = {":"}};
}

}  // namespace nvmebalance
