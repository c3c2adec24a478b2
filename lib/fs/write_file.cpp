#include "fs/write_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

Result<FileDescriptor> open_parent(const DirectoryRoot& root, const std::filesystem::path& path) {
  return root.open_file(path.parent_path().string(), O_RDONLY | O_DIRECTORY);
}

std::string last_name_of(const std::filesystem::path& path) { return path.filename(); }

}  // namespace

Result<std::string> make_directories(const DirectoryRoot& root, std::string_view path) {
  std::string walked, topmost;
  for (const std::string_view name : split(path, "/")) {
    walked.append("/").append(name);
    if (root.exists(walked)) continue;
    const auto place = root.host_path(walked);
    if (!place) return failure(place);
    if (::mkdir(place->c_str(), 0755) != 0) {
      if (errno == EEXIST) continue;  // another process has just made it
      return system_failure(*place, errno);
    }
    if (::chmod(place->c_str(), 0755) != 0) return system_failure(*place, errno);
    if (topmost.empty()) topmost = walked;
  }
  return topmost;
}

Result<void> replace_file(const DirectoryRoot& root, const std::string& path, std::string_view text) {
  const auto directory = open_parent(root, path);
  if (!directory) return failure(directory);
  const auto file = root.open_file(draft_of(path), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);
  if (!file) return failure(file);
  const std::string name = last_name_of(path), draft = draft_of(name);
  errno = ENOSPC;  // A short write sets no errno, and means that the disk is full.
  if (::write(file->get(), text.data(), text.size()) != std::ssize(text) || ::fchmod(file->get(), 0644) != 0 ||
      ::fsync(file->get()) != 0 || ::renameat(directory->get(), draft.c_str(), directory->get(), name.c_str()) != 0) {
    const int cause = errno;
    ::unlinkat(directory->get(), draft.c_str(), 0);
    return system_failure(path, cause);
  }
  if (::fsync(directory->get()) != 0) return system_failure(path, errno);
  return {};
}

Result<void> remove_file(const DirectoryRoot& root, const std::string& path) {
  const auto directory = open_parent(root, path);
  if (!directory) return failure(directory);
  for (const std::string& name : {draft_of(last_name_of(path)), last_name_of(path)}) {
    if (::unlinkat(directory->get(), name.c_str(), 0) != 0 && errno != ENOENT) return system_failure(path, errno);
  }
  return {};
}

}  // namespace nvmebalance
