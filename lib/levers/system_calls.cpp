#include "levers/system_calls.hpp"

#include <fcntl.h>

#include <cerrno>
#include <cstdio>

namespace nvmebalance {

Result<FileDescriptor> SystemCalls::open_setting(const DirectoryRoot& root, std::string_view path) {
  return root.open_file(path, O_WRONLY | O_NONBLOCK | O_NOCTTY);
}

Result<std::string> SystemCalls::read_setting(const Root& root, std::string_view path) { return root.read(path); }

int SystemCalls::write_setting(int file, std::string_view text) {
  // The kernel takes a value in one write, so a short one is never continued.
  const ssize_t written = ::write(file, text.data(), text.size());
  if (written < 0) return errno;
  return static_cast<std::size_t>(written) == text.size() ? 0 : EMSGSIZE;
}

int SystemCalls::write_journal(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return errno;
    if (written > 0) text.remove_prefix(written);
  }
  return 0;
}

int SystemCalls::rename(int directory, const char* from, const char* to) {
  return ::renameat(directory, from, directory, to) == 0 ? 0 : errno;
}

}  // namespace nvmebalance
