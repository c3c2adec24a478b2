#include "remedy/runner.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"
#include "discover/read.hpp"
#include "fs/write_file.hpp"
#include "remedy/boot_files.hpp"
#include "remedy/reset_check.hpp"
#include "remedy/reset_step.hpp"

namespace nvmebalance::remedy {
namespace {

constexpr Duration reconnect_poll_interval{100};

std::string directory_of(const ResetController& step) { return "/sys/class/nvme/" + step.name; }

bool is_same_directory(const Root& root, const std::string& path, std::uint64_t inode) {
  const auto found = root.status(path);
  return found && found->inode == inode;
}

// One write to a file of the kernel's.
Result<void> write_attribute(const FileDescriptor& file, const std::string& path, std::string_view value) {
  const std::string line = std::string{value} + '\n';
  if (::write(file.get(), line.data(), line.size()) < 0) return system_failure(path, errno);
  // An ordinary file under --root would keep the end of a longer value.
  struct statfs mount{};
  if (::fstatfs(file.get(), &mount) == 0 && mount.f_type != SYSFS_MAGIC &&
      ::ftruncate(file.get(), std::ssize(line)) != 0) {
    return system_failure(path, errno);
  }
  return {};
}

const Controller* controller_named(const Snapshot& snapshot, const std::string& name) {
  const auto found = std::ranges::find(snapshot.controllers, name, &Controller::name);
  return found == snapshot.controllers.end() ? nullptr : &*found;
}

// A disk that the controller served before, and does not serve now.
std::optional<std::string> lost_disk(const Controller& before, const Controller& after) {
  for (const Disk& disk : before.disks) {
    const auto same = std::ranges::find(after.disks, disk.name, &Disk::name);
    if (same == after.disks.end() || (disk.is_usable && !same->is_usable)) return disk.head;
  }
  return std::nullopt;
}

Result<FileDescriptor> take_lock(const DirectoryRoot& root) {
  const std::string path = runtime_path("remedy.lock");
  auto lock = make_directories(root, runtime_directory).and_then([&](const std::string& /*made*/) {
    return root.open_file(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0600);
  });
  if (!lock && lock.error().code == std::errc::permission_denied)
    lock.error().cause += ": changing this machine takes root";
  if (lock && ::flock(lock->get(), LOCK_EX | LOCK_NB) != 0) {
    return errno == EWOULDBLOCK ? failure(path, "another remedy is running, or still waits for a reset")
                                : system_failure(path, errno);
  }
  return lock;
}

}  // namespace

Runner::Runner(const DirectoryRoot& root, FileDescriptor lock, RemedyRecord record, Patience patience)
    : root_{&root}, lock_{std::move(lock)}, record_{std::move(record)}, patience_{std::move(patience)} {}

Result<Runner> Runner::start(const DirectoryRoot& root, const Steps& steps, Patience patience) {
  auto lock = take_lock(root);
  if (!lock) return failure(lock);
  if (read_remedy_record(root) != steps.found) {
    return failure(remedy_record_path, "the host has changed since these steps were chosen; run remedy again");
  }
  Runner runner{root, std::move(*lock), steps.intent, std::move(patience)};
  if (const auto stored = runner.store(); !stored) return failure(stored);
  return runner;
}

Result<void> Runner::take(const Step& step) {
  if (patience_.is_interrupted()) return failure("", "interrupted before this step");
  return std::visit([this](const auto& one) { return run(one); }, step);
}

Result<void> Runner::run(const SetParameter& step) {
  record_.has_set_parameter = true;
  return store().and_then([&] { return set(parameter_path, step.value ? "Y" : "N"); }).and_then([&] {
    record_.has_set_parameter = step.value;
    return store();
  });
}

Result<void> Runner::run(const ResetController& step) {
  // Opened before the check, so that it cannot belong to a later controller of the same name.
  const std::string path = directory_of(step) + "/reset_controller";
  const auto file = root_->open_file(path, O_WRONLY | O_NONBLOCK);
  Snapshot snapshot = read_snapshot(*root_);
  const auto before = check_before(step, snapshot);
  if (!before) return failure(before);
  if (!file) return failure(file);
  const std::string& subsystem = before->subsystem;
  if (step.parameter) record_.resets[step.name] = {step.inode, RemedyRecord::Stage::Begun};
  if (const auto found = root_->status("/sys/class/nvme-subsystem/" + subsystem); found && !subsystem.empty()) {
    record_.open_resets[subsystem] = {found->inode, step.name, live_paths(snapshot, subsystem)};
  }
  if (auto stored = store(); !stored) return stored;
  // Reading the whole host and storing the record take long enough for another path to drop.
  refresh_other_paths(*root_, *before, snapshot);
  if (const auto still = check_before(step, snapshot); !still) return failure(still);

  // This returns after the first attempt to reconnect. If that has failed, the kernel may still try again.
  auto written = write_attribute(*file, path, "1");
  if (!written && written.error().code != std::errc::network_reset) return written;
  if (auto back = wait_until_back(step, *before); !back) return back;
  record_.open_resets.erase(subsystem);
  if (step.parameter) record_.resets.erase(step.name);
  if (step.parameter == true) record_.resets[step.name] = {step.inode, RemedyRecord::Stage::Done};
  return store();
}

Result<Controller> Runner::check_before(const ResetController& step, const Snapshot& snapshot) const {
  const Controller* controller = controller_named(snapshot, step.name);
  const auto refuse = [&](std::string_view why) { return failure(step.name, fmt::format("not reset, as {}", why)); };
  if (controller == nullptr || !controller->connection || !is_same_directory(*root_, directory_of(step), step.inode)) {
    return refuse("it has gone");
  }
  if (controller->state != "live") return refuse("it is now " + quote(controller->state));
  if (controller->disks.empty()) return refuse("its namespaces cannot be listed");
  const ResetRisk risk = check_reset(*root_, snapshot, *controller);
  if (!risk.obstacle.empty()) return refuse(risk.obstacle);
  if (risk.sole_disk && risk.sole_disk != step.sole_disk) {
    return refuse("it has become the last live path of " + *risk.sole_disk);
  }
  if (step.parameter && *step.parameter != is_parameter_set(*root_)) {
    return refuse("somebody has changed wq_unbound");
  }
  return *controller;
}

Result<void> Runner::wait_until_back(const ResetController& step, const Controller& before) const {
  const Time deadline = Time::clock::now() + patience_.for_reconnect;
  for (;; std::this_thread::sleep_for(reconnect_poll_interval)) {
    std::string state = root_->trimmed_text(directory_of(step) + "/state");
    if (state.starts_with("deleting") || !is_same_directory(*root_, directory_of(step), step.inode)) {
      return failure(
          step.name,
          "the reconnect was refused, so the kernel has deleted this controller. Its log says why. Mend that "
          "and connect the path again; until then, no other path of this subsystem is reset");
    }
    if (state == "live") {
      const Snapshot snapshot = read_snapshot(*root_);
      const Controller* after = controller_named(snapshot, step.name);
      if (after == nullptr) {
        state = "live, but unreadable";
      } else {
        const auto lost = lost_disk(before, *after);
        if (!lost && after->is_live()) return {};
        state = lost ? "live, but no usable path to " + *lost : after->state;
      }
    }
    if (patience_.is_interrupted()) return failure(step.name, fmt::format("interrupted while it is {}", state));
    if (Time::clock::now() >= deadline) {
      return failure(step.name, fmt::format("it is still {} after {}", state, to_string(patience_.for_reconnect)));
    }
  }
}

Result<void> Runner::run(const SetIopolicy& step) {
  const std::string directory = "/sys/class/nvme-subsystem/" + step.subsystem;
  const std::string path = directory + "/iopolicy";
  if (!is_same_directory(*root_, directory, step.inode)) return failure(step.subsystem, "it has gone");
  if (root_->trimmed_text(path) != step.from) return failure(path, "somebody has changed it meanwhile");
  if (!step.is_undo) record_.iopolicies[step.subsystem] = {step.inode, step.from, step.to};
  return store().and_then([&] { return set(path, step.to); }).and_then([&] {
    if (step.is_undo) record_.iopolicies.erase(step.subsystem);
    return store();
  });
}

Result<void> Runner::run(const WriteBootFile& step) {
  if (auto written = write_boot_file(*root_, step.path, step.lines); !written) return written;
  if (read_boot_file(*root_, step.path) != step.lines) return failure(step.path, "it does not read back as written");
  return {};
}

Result<void> Runner::run(const RemoveBootFile& step) { return remove_boot_file(*root_, step.path); }

Result<void> Runner::set(const std::string& path, const std::string& value) const {
  const auto file = root_->open_file(path, O_WRONLY | O_NONBLOCK);
  if (!file) return failure(file);
  if (auto written = write_attribute(*file, path, value); !written) return written;
  const std::string now = root_->trimmed_text(path);
  if (now != value) return failure(path, fmt::format("it reads {} after {} was written", quote(now), quote(value)));
  return {};
}

Result<void> Runner::store() const {
  return record_ == RemedyRecord{} ? remove_file(*root_, remedy_record_path)
                                   : replace_file(*root_, remedy_record_path, to_text(record_));
}

}  // namespace nvmebalance::remedy
