#include "apply/pending_write.hpp"

#include <fcntl.h>

#include <cerrno>

#include "base/runtime_directory.hpp"
#include "base/text.hpp"

namespace nvmebalance {
namespace {

// Success is the value that was read back, or no field at all. A failure is its error and two more fields.
ChildProcess::Message encode_result(const WriteResult& result) {
  if (result) return *result ? ChildProcess::Message{**result} : ChildProcess::Message{};
  ChildProcess::Message message = to_message(result.error().error);
  message.push_back(std::to_string(static_cast<int>(result.error().status)));
  message.emplace_back(result.error().may_have_landed ? "1" : "0");
  return message;
}

WriteResult decode_result(const ChildProcess::Message& message) {
  if (message.size() < 2) return message.empty() ? std::nullopt : std::optional{message.front()};
  const Outcome::Status status{parse_number<int>(message.at(3)).value()};
  return tl::unexpected(WriteError{status, error_from(message), message.at(4) == "1"});
}

// A write's process locks one byte of the lock file, far beyond the writer's own range, until the write has returned.
struct flock byte_of(const SettingId& id, short type) {
  constexpr off_t first = off_t{1} << 30;
  return {.l_type = type,
          .l_whence = SEEK_SET,
          .l_start = first + static_cast<off_t>(std::hash<std::string>{}(label_of(id)) % first),
          .l_len = 1};
}

FileDescriptor open_lock_file(const DirectoryRoot& root) {
  auto file = root.open_file(runtime_path("lock"), O_RDONLY | O_NOFOLLOW);
  return file ? std::move(*file) : FileDescriptor{};
}

}  // namespace

bool PendingWrite::is_under_way(const DirectoryRoot& root, const SettingId& id) {
  struct flock byte = byte_of(id, F_WRLCK);
  return ::fcntl(open_lock_file(root).get(), F_OFD_GETLK, &byte) == 0 && byte.l_type != F_UNLCK;
}

Result<PendingWrite> PendingWrite::start(const SettingId& id, const Target& target, const WriteRequest& request) {
  const Driver& driver = driver_of(target.kind);
  auto child = target.root.start_child([&](const auto& /*go*/) {
    const FileDescriptor lock = open_lock_file(target.root);
    struct flock byte = byte_of(id, F_RDLCK);
    ::fcntl(lock.get(), F_OFD_SETLK, &byte);
    return encode_result(driver.change(target, request));
  });
  if (!child) return failure(child);
  if (!child->send({})) return system_failure(driver.name(target.setting), ECHILD);
  return PendingWrite{std::move(*child), driver.name(target.setting)};
}

std::optional<WriteResult> PendingWrite::wait_until(Time deadline) {
  const auto answer = child_.receive(deadline);
  if (answer) return decode_result(*answer);
  if (answer.error().code == std::errc::timed_out) return std::nullopt;
  return tl::unexpected(WriteError{Outcome::Status::Failed, {name_, "the process that was writing it died"}, true});
}

}  // namespace nvmebalance
