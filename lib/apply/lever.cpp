#include "apply/lever.hpp"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/text.hpp"
#include "discover/irq/irqbalance.hpp"
#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

using ThreadMask = std::array<cpu_set_t, (number(highest_cpu) + 1) / CPU_SETSIZE>;

// The kernel's words for a mask that names no CPU that it can use, or one that it has never heard of.
bool is_rejection(int error) { return error == EINVAL || error == ERANGE || error == EOVERFLOW; }

bool lists_handler(std::string_view handlers, std::string_view separators, std::string_view owner) {
  const auto names = split(handlers, separators);
  return std::ranges::find(names, owner) != names.end();
}

bool irq_belongs_to(const Root& root, IrqId irq, const std::string& owner) {
  if (const auto actions = root.read(fmt::format("/sys/kernel/irq/{}/actions", number(irq)))) {
    return lists_handler(*actions, ",", owner);
  }
  // A kernel without CONFIG_SPARSE_IRQ has no such file.
  if (root.exists(fmt::format("/proc/irq/{}/{}", number(irq), owner))) return true;
  const std::string table = root.read("/proc/interrupts").value_or("");
  const std::string label = fmt::format("{}:", number(irq));
  return std::ranges::any_of(split(table, "\n"), [&](std::string_view row) {
    return row.starts_with(label) && lists_handler(row, ", ", owner);
  });
}

bool thread_is_named(const Root& root, int thread, std::string_view name) {
  constexpr std::size_t shortest_cut = 15;  // older kernels keep no more of a name
  const std::string text = root.read(fmt::format("/proc/{}/comm", thread)).value_or("");
  const std::string_view shown = trim(text);
  return shown == name || (shown.size() >= shortest_cut && name.starts_with(shown));
}

Result<std::string> read_thread_affinity(const Root& root, int thread) {
  constexpr std::string_view key = "Cpus_allowed_list:";
  const std::string path = fmt::format("/proc/{}/status", thread);
  const auto status = root.read(path);
  if (!status) return failure(status);
  for (const auto line : split(*status, "\n")) {
    if (line.starts_with(key)) return CpuSet::parse_list(line.substr(key.size())).map(&CpuSet::list);
  }
  return failure(path, "lists no allowed CPUs");
}

bool all_online(const Root& root, std::string_view list) {
  const auto online = root.read("/sys/devices/system/cpu/online").and_then(CpuSet::parse_list);
  const auto cpus = CpuSet::parse_list(list);
  return online && cpus && online->covers(*cpus);
}

// The same for every file below one mount, so that it can be reported once.
Error read_only_mount(std::string_view path) {
  const std::string_view mount = path.starts_with("/proc/") ? path.substr(0, path.find('/', 6)) : "/sys";
  return {std::string{mount},
          "Read-only file system: the likely cause is a sandbox, such as a container or ProtectKernelTunables= in the "
          "service's unit",
          std::make_error_code(std::errc::read_only_file_system)};
}

}  // namespace

tl::unexpected<WriteError> write_error(Outcome::Status status, Error error) {
  return tl::unexpected(WriteError{status, std::move(error)});
}

Attempt<void> Lever::prepare(const std::string& from, const std::string& to,
                             const std::optional<std::string>& instead) {
  using enum Outcome::Status;
  if (kind_ == SettingKind::ThreadAffinity && !root_->is_live()) {
    return write_error(Refused, {name(), "threads are moved only on the live host"});
  }
  // Opened first: the descriptor stays with the thing that is confirmed below, whoever gets its number next.
  if (auto opened = setting_.path ? open() : Attempt<void>{}; !opened) return opened;
  if (!is_same_thing()) return write_error(Stale, {name(), "it has gone, or belongs to another device now"});
  const auto present = read();
  if (!present) {
    if (present.error().code == std::errc::timed_out) return write_error(Busy, {name(), "not listening just now"});
    return write_error(kind_ != SettingKind::IrqbalanceBan && is_same_thing() ? Failed : Stale, present.error());
  }
  if (*present != from)
    return write_error(Stale, {name(), fmt::format("it is now {}, not {}", quote(*present), quote(from))});

  attempts_ = {to};
  if (instead && instead != to) attempts_.push_back(*instead);
  if (!setting_.path) return {};
  for (std::string& text : attempts_) {
    text = value_to_file(kind_, text, *setting_.path);
    // Padded and then cut, a stand-in holds one whole value at whichever moment we die.
    text.resize(std::max(text.size(), stand_in_size_), '\n');
  }
  return {};
}

Attempt<void> Lever::open() {
  const auto status = root_->status(*setting_.path);
  if (!root_->is_live() && status && (status->permissions & 0222) == 0) {
    return write_error(Outcome::Status::Refused, system_failure(name(), EPERM).value());
  }
  auto file = system_->open_setting(*root_, *setting_.path);
  if (!file)
    return file.error().code ? judge(file.error().code.value()) : write_error(Outcome::Status::Failed, file.error());
  file_ = std::move(*file);

  struct statfs mount{};
  struct stat found{};
  if (::fstatfs(file_.get(), &mount) != 0 || ::fstat(file_.get(), &found) != 0) return judge(errno);
  if (mount.f_type != SYSFS_MAGIC && mount.f_type != PROC_SUPER_MAGIC) stand_in_size_ = found.st_size;
  return {};
}

bool Lever::is_same_thing() const {
  if (setting_.irq && !irq_belongs_to(*root_, *setting_.irq, setting_.owner)) return false;
  if (setting_.thread) {
    const auto is_named = [&](std::string_view prefix) {
      return thread_is_named(*root_, *setting_.thread,
                             fmt::format("irq/{}-{}{}", number(setting_.irq.value()), prefix, setting_.owner));
    };
    return is_named("") || is_named("s-");  // the second thread of a handler that is threaded and forced
  }
  if (!setting_.path) return true;
  const auto file = root_->status(*setting_.path);
  if (!file) return false;
  if (setting_.incarnation == 0) return true;
  // Names are reused too: after a rebind, another drive can be nvme0.
  const auto thing = setting_.irq ? root_->status(fmt::format("/sys/kernel/irq/{}", number(*setting_.irq))) : file;
  return thing && thing->inode == setting_.incarnation;
}

bool Lever::may_block() const { return setting_.path && !is_vector(kind_); }

Attempt<void> Lever::write() {
  if (kind_ != SettingKind::IrqbalanceBan) return judge(setting_.path ? write_file() : write_thread());
  const auto irqs = parse_irq_list(attempts_.front());
  const auto sent =
      irqs ? send_bans(*root_, static_cast<int>(setting_.incarnation), *irqs) : failure(name(), "bad list");
  if (sent) return {};
  const bool unresponsive = sent.error().code == std::errc::timed_out;
  return write_error(unresponsive ? Outcome::Status::Busy : Outcome::Status::Failed, sent.error());
}

int Lever::write_file() {
  int error = EINVAL;
  for (const std::string& text : attempts_) {
    error = system_->write_setting(file_.get(), text);
    if (error == 0 && stand_in_size_ > 0) {
      // The value is in place by now, and only padding is at stake.
      std::ignore = ::ftruncate(file_.get(), static_cast<off_t>(text.find('\n') + 1));
    }
    if (!is_rejection(error)) break;
  }
  return error;
}

int Lever::write_thread() const {
  int error = EINVAL;
  for (const std::string& list : attempts_) {
    ThreadMask mask{};
    for (const CpuId cpu : CpuSet::list_or_empty(list)) CPU_SET_S(number(cpu), sizeof mask, mask.data());
    error = ::sched_setaffinity(setting_.thread.value(), sizeof mask, mask.data()) == 0 ? 0 : errno;
    if (!is_rejection(error)) break;
  }
  return error;
}

Attempt<void> Lever::judge(int error) const {
  using enum Outcome::Status;
  if (error == 0) return {};
  const Error cause = system_failure(name(), error).value();
  if (error == EROFS) return write_error(Failed, read_only_mount(name()));
  // First, because a file whose IRQ was freed gives the same EIO as a managed one.
  if (error == ENOENT || error == ENODEV || error == ESRCH || !is_same_thing()) return write_error(Stale, cause);
  if (error == EBUSY || error == EAGAIN || error == EINTR) return write_error(Busy, cause);
  if (error == EINVAL && is_interrupt_affinity(kind_) && !attempts_.empty()) {
    const auto list = value_from_file(kind_, attempts_.back(), name());
    if (list && !all_online(*root_, *list)) return write_error(Stale, cause);
    if (setting_.thread) return write_error(Refused, cause);  // from Linux 6.19
  }
  if (!is_vector(kind_)) return write_error(Failed, cause);
  if (error == ENOSPC) return write_error(NoFreeVector, cause);
  const bool managed = error == EIO || ((error == EPERM || error == EACCES) && system_->is_root());
  return write_error(managed ? Refused : Failed, cause);
}

Result<std::string> Lever::read() const {
  if (kind_ == SettingKind::IrqbalanceBan) {
    return ask_irqbalance(*root_, static_cast<int>(setting_.incarnation)).map([](const IrqbalanceSetup& setup) {
      return irq_list(setup.banned_irqs);
    });
  }
  if (!setting_.path) return read_thread_affinity(*root_, setting_.thread.value());
  const auto text = system_->read_setting(*root_, *setting_.path);
  if (!text) return failure(text);
  const auto value = value_from_file(kind_, *text, *setting_.path);
  return value ? value : failure(name(), value.error().cause);
}

std::string Lever::name() const {
  if (setting_.path) return *setting_.path;
  return setting_.thread ? fmt::format("thread {}", *setting_.thread) : "irqbalance";
}

}  // namespace nvmebalance
