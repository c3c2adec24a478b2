#include "levers/thread.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sched.h>

#include <array>
#include <cerrno>

#include "base/text.hpp"
#include "levers/interrupt.hpp"

namespace nvmebalance {
namespace {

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

bool thread_is_named(const Root& root, int thread, std::string_view name) {
  constexpr std::size_t shortest_cut = 15;  // older kernels keep no more of a name
  const std::string text = root.read(fmt::format("/proc/{}/comm", thread)).value_or("");
  const std::string_view shown = trim(text);
  return shown == name || (shown.size() >= shortest_cut && name.starts_with(shown));
}

Result<std::string> read_thread_affinity(const Root& root, int thread) {
  const std::string path = fmt::format("/proc/{}/status", thread);
  const auto status = root.read(path);
  if (!status) return failure(status);
  const auto list = field_after(*status, "Cpus_allowed_list:");
  return list ? CpuSet::parse_list(*list).map(&CpuSet::list) : failure(path, "lists no allowed CPUs");
}

bool is_same_thread(const Target& target) {
  const Setting& setting = target.setting;
  const auto is_named = [&](std::string_view prefix) {
    return thread_is_named(target.root, *setting.thread,
                           fmt::format("irq/{}-{}{}", number(*setting.irq), prefix, setting.owner));
  };
  // A handler that is both threaded and forced into a thread has a second one, marked "s-".
  return irq_belongs_to(target.root, *setting.irq, setting.owner) && (is_named("") || is_named("s-"));
}

// Returns an errno value or 0.
int set_thread_affinity(int thread, std::string_view list) {
  std::array<cpu_set_t, (number(highest_cpu) + 1) / CPU_SETSIZE> mask{};
  for (const CpuId cpu : CpuSet::list_or_empty(list)) CPU_SET_S(number(cpu), sizeof mask, mask.data());
  return ::sched_setaffinity(thread, sizeof mask, mask.data()) == 0 ? 0 : errno;
}

}  // namespace

Attempt<std::optional<std::string>> ThreadDriver::change(const Target& target, const WriteRequest& request) const {
  using enum Outcome::Status;
  const int thread = target.setting.thread.value();
  const std::string where = name(target.setting);
  if (!target.root.is_live()) return write_error(Refused, {where, "threads are moved only on the live host"});
  if (!is_same_thread(target)) return write_error(Stale, {where, "it has gone, or belongs to another device now"});
  const auto present = read_thread_affinity(target.root, thread);
  if (!present) return write_error(is_same_thread(target) ? Failed : Stale, present.error());
  if (const auto same = compare(where, *present, request); !same) return tl::unexpected(same.error());

  const int error =
      write_first_accepted(request, [&](const std::string& value) { return set_thread_affinity(thread, value); });
  if (error == 0) {
    const auto written = read_thread_affinity(target.root, thread);
    return written ? std::optional{*written} : std::nullopt;
  }
  const Error cause = system_failure(where, error).value();
  if (error == ESRCH || !is_same_thread(target)) return write_error(Stale, cause);
  if (error != EINVAL) return write_error(Failed, cause);
  // From Linux 6.19, no IRQ thread may be moved.
  return write_error(are_all_online(target.root, request.values.back()) ? Refused : Stale, cause);
}

std::string ThreadDriver::name(const Setting& setting) const {
  return fmt::format("thread {}", setting.thread.value());
}

Driver::Cause ThreadDriver::cause_of_change(const SettingId& id, const JournalEntry& entry, const Snapshot& snapshot,
                                            const Disturbances& disturbances) const {
  const Cause cause = cause_of_new_mask(id, entry, snapshot, disturbances);
  const Queue* queue = queue_named_by(id, snapshot);
  if (cause != Cause::Somebody || queue == nullptr || !queue->vector) return cause;
  // The kernel puts the thread where its interrupt fires, each time that the interrupt moves.
  const Setting& thread = snapshot.settings.at(id);
  const Vector& vector = *queue->vector;
  const bool has_followed = thread.cpus() == vector.effective ||
                            (vector.affinity && snapshot.settings.at(*vector.affinity).value == thread.value);
  return has_followed ? Cause::Kernel : Cause::Somebody;
}

ShellSteps ThreadDriver::as_shell(const Change& change, const Snapshot& snapshot) const {
  const Setting& setting = snapshot.settings.at(change.setting);
  const auto pin = [&](const std::string& list) {
    return fmt::format("pin {} {}", setting.thread.value(), fmt::join(masks_to_try(list, snapshot.processors), " "));
  };
  ShellSteps steps{
      .functions = {script_for_threads},
      .checks = {fmt::format("serves {} {} {}", *setting.thread, number(*setting.irq), shell_word(setting.owner))},
      .apply = {pin(change.to)},
      .undo = {pin(change.from)}};
  add_owner_check(setting, steps);
  return steps;
}

}  // namespace nvmebalance
