#include "service/textfile.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

namespace nvmebalance {
namespace {

constexpr Duration textfile_patience{300};

// Returns an errno value or 0.
int write_and_rename(const std::string& text, const std::string& draft, const std::string& target) {
  // The folder is often another user's, so nothing that is in it already is opened.
  ::unlink(draft.c_str());
  const FileDescriptor file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644)};
  if (!file) return errno;

  errno = ENOSPC;  // what a short write means
  if (::write(file.get(), text.data(), text.size()) == std::ssize(text) && ::fchmod(file.get(), 0644) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return 0;
  }
  const int cause = errno;
  ::unlink(draft.c_str());
  return cause;
}

}  // namespace

Textfile::~Textfile() {
  if (target_) std::ignore = in_background([&target = *target_] { return ::unlink(target.c_str()) == 0 ? 0 : errno; });
}

Result<void> Textfile::replace(const std::string& text) {
  const auto target = target_ ? *target_ : root_.host_path(path_);
  if (!target) return failure(target);
  target_ = *target;
  const std::string draft = *target + ".new";
  return in_background([&] { return write_and_rename(text, draft, *target); });
}

Result<void> Textfile::in_background(const std::function<int()>& work) {
  if (unfinished_ && !unfinished_->wait_until({})) return failure(path_, "the last write has not returned yet");
  unfinished_.reset();
  auto started = BackgroundWrite::start(std::nullopt, work);
  if (!started) return failure(started);
  const auto error = started->wait_until(Time::clock::now() + textfile_patience);
  if (!error) unfinished_ = std::move(*started);
  if (error.value_or(0) != 0) return system_failure(path_, *error);
  return {};
}

}  // namespace nvmebalance
