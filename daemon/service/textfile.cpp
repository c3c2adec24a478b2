#include "service/textfile.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <tuple>

#include "base/handle.hpp"

namespace nvmebalance {
namespace {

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

// The argument is the path, a NUL and the text.
Result<std::string> replace_file(const Root& root, const std::string& argument) {
  const std::string path = argument.substr(0, argument.find('\0'));
  auto target = root.host_path(path);
  if (!target) return target;
  const int error = write_and_rename(argument.substr(path.size() + 1), *target + ".new", *target);
  return error == 0 ? Result<std::string>{} : system_failure(path, error);
}

Result<std::string> remove_file(const Root& root, const std::string& path) {
  auto target = root.host_path(path);
  if (target) ::unlink(target->c_str());
  return target;
}

}  // namespace

Textfile::~Textfile() { std::ignore = root_.call_with_deadline(path_, remove_file, path_); }

Result<void> Textfile::replace(const std::string& text) {
  return root_.call_with_deadline(path_, replace_file, path_ + '\0' + text).map([](const std::string&) {});
}

}  // namespace nvmebalance
