#include "levers/file.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>
#include <tuple>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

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

constexpr std::string_view script_for_connections = R"sh(
# connects CONTROLLER NQN ADDRESS: after a disconnect or a reboot, a controller's name may be another target's.
connects() {
  [[ $(cat "$root$1"/{subsysnqn,address} 2>&1) == "$2"$'\n'"$3" ]] || problem "$1 is no longer the same connection"
}
)sh";

// The same for every file below one mount, so that it can be reported once.
Error read_only_mount(std::string_view path) {
  const std::string_view mount = path.starts_with("/proc/") ? path.substr(0, path.find('/', 6)) : "/sys";
  return {std::string{mount},
          "Read-only file system: the likely cause is a sandbox, such as a container or ProtectKernelTunables= in the "
          "service's unit",
          std::make_error_code(std::errc::read_only_file_system)};
}

Result<std::string> read_file_value(const Target& target) {
  const std::string& path = *target.setting.path;
  const auto text = target.system.read_setting(target.root, path);
  if (!text) return failure(text);
  const auto value = value_from_file(target.kind, *text, path);
  return value ? value : failure(path, value.error().cause);
}

// Returns an errno value or 0.
int write_file_value(const Target& target, const FileDescriptor& file, const std::string& value) {
  struct statfs mount{};
  struct stat found{};
  if (::fstatfs(file.get(), &mount) != 0 || ::fstat(file.get(), &found) != 0) return errno;
  std::string text = value_to_file(target.kind, value, *target.setting.path);
  if (mount.f_type == SYSFS_MAGIC || mount.f_type == PROC_SUPER_MAGIC)
    return target.system.write_setting(file.get(), text);

  // An ordinary file under --root is padded and then cut, so that it holds one whole value whenever we die.
  const auto length = std::ssize(text);
  text.resize(std::max<std::size_t>(length, found.st_size), '\n');
  const int error = target.system.write_setting(file.get(), text);
  if (error == 0) std::ignore = ::ftruncate(file.get(), length);
  return error;
}

}  // namespace

Attempt<std::optional<std::string>> FileDriver::change(const Target& target, const WriteRequest& request) const {
  using enum Outcome::Status;
  const std::string& path = *target.setting.path;
  // The mode is how the kernel says that nobody may write. Under --root, root could write all the same.
  if (const auto status = target.root.status(path); status && (status->permissions & 0222) == 0) {
    return failure_of(target, EPERM, Refused);
  }
  // Opened first: the descriptor stays with the thing that is confirmed below, whoever gets its number next.
  const auto file = target.system.open_setting(target.root, path);
  if (!file)
    return file.error().code ? failure_of(target, file.error().code.value(), Failed)
                             : write_error(Failed, file.error());
  if (!is_same(target)) return write_error(Stale, {path, "it has gone, or belongs to another device now"});

  const auto present = read_file_value(target);
  if (!present) return write_error(is_same(target) ? Failed : Stale, present.error());
  if (const auto same = compare(path, *present, request); !same) return tl::unexpected(same.error());

  const int error =
      write_first_accepted(request, [&](const std::string& value) { return write_file_value(target, *file, value); });
  if (error != 0) return failure_of(target, error, status_of(target, request, error));
  auto written = read_file_value(target);
  // While another CPU carries out a deferred move, the kernel shows the old mask once more for a moment.
  if (target.setting.irq && written == *present && *present != request.values.front()) {
    std::this_thread::sleep_for(Duration{10});
    written = read_file_value(target);
  }
  return written ? std::optional{*written} : std::nullopt;
}

bool FileDriver::is_same(const Target& target) const {
  const auto file = target.root.status(*target.setting.path);
  return file && (target.setting.incarnation == 0 || file->inode == target.setting.incarnation);
}

tl::unexpected<WriteError> FileDriver::failure_of(const Target& target, int error, Outcome::Status otherwise) const {
  using enum Outcome::Status;
  if (error == EROFS) return write_error(Failed, read_only_mount(*target.setting.path));
  Error cause = system_failure(*target.setting.path, error).value();
  // This comes first, because a file whose IRQ was freed gives the same EIO as a managed one.
  if (error == ENOENT || error == ENODEV || !is_same(target)) return write_error(Stale, cause);
  if (error == EBUSY || error == EAGAIN || error == EINTR) return write_error(Busy, cause);
  if (error == EACCES)
    cause.cause += ": this takes root, and a security module such as SELinux or AppArmor must allow it";
  return write_error(otherwise, cause);
}

ShellSteps FileDriver::as_shell(const Change& change, const Snapshot& snapshot) const {
  ShellSteps steps{.functions = {script_for_files},
                   .checks = {"exists " + shell_word(*change.path)},
                   .apply = {put_command(change, {change.to})},
                   .undo = {put_command(change, {change.from})}};
  if (const Controller* owner = snapshot.controller_of(change.setting); owner != nullptr && owner->is_over_fabric()) {
    steps.functions.push_back(script_for_connections);
    steps.checks.push_back("connects " + shell_word(owner->path) + ' ' + shell_word(owner->nqn) + ' ' +
                           shell_word(owner->address));
  }
  return steps;
}

std::string put_command(const Change& change, const std::vector<std::string>& values) {
  std::string command = "put " + shell_word(*change.path);
  for (const std::string& value : values)
    command += ' ' + shell_word(trim(value_to_file(change.setting.kind, value, *change.path)));
  return command;
}

}  // namespace nvmebalance
