#include "fs/directory_root.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "fs/file_size.hpp"

namespace nvmebalance {
namespace {

// For the *at calls, which ignore their directory when given an absolute path.
std::string below_top(std::string_view path) {
  const std::size_t start = path.find_first_not_of('/');
  return std::string{start == std::string_view::npos ? "." : path.substr(start)};
}

FileStatus status_from(const struct stat& found) {
  return {S_ISDIR(found.st_mode), found.st_mode & 07777U, found.st_ino};
}

tl::expected<PathStep, int> look_up_below(int top, const std::string& path) {
  const std::string name = below_top(path);
  struct stat found{};
  if (::fstatat(top, name.c_str(), &found, AT_SYMLINK_NOFOLLOW) != 0) return tl::unexpected(errno);
  if (!S_ISLNK(found.st_mode)) return PathStep{.is_directory = S_ISDIR(found.st_mode)};

  std::array<char, PATH_MAX> target;
  const ssize_t length = ::readlinkat(top, name.c_str(), target.data(), target.size());
  if (length < 0) return tl::unexpected(errno);
  return PathStep{.link_target = std::string(target.data(), length)};
}

}  // namespace

DirectoryRoot::DirectoryRoot(FileDescriptor top, std::string directory)
    : top_{std::move(top)}, directory_{std::move(directory)} {
  while (directory_.ends_with('/')) directory_.pop_back();
}

Result<DirectoryRoot> DirectoryRoot::live(const std::string& directory) {
  auto root = open(directory);
  if (root) root->live_ = true;
  return root;
}

Result<DirectoryRoot> DirectoryRoot::open(const std::string& directory) {
  FileDescriptor top{::open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
  if (!top) return system_failure(directory, errno);
  return DirectoryRoot{std::move(top), directory};
}

Result<FileDescriptor> DirectoryRoot::open_file(std::string_view path, int flags, unsigned permissions) const {
  if (!live_ && path.find('\0') == std::string_view::npos && (flags & (O_CREAT | O_NOFOLLOW)) == 0) {
    // One call in place of one for each name. Kernels before 5.6 and some sandboxes lack it, and the walk remains.
    open_how how{.flags = static_cast<unsigned>(flags | O_CLOEXEC), .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    FileDescriptor file{
        static_cast<int>(::syscall(SYS_openat2, top_.get(), std::string{path}.c_str(), &how, sizeof how))};
    if (file) return file;
    if (errno == ENOENT) return failure_at(path, ENOENT);
  }

  const bool follows_last = (flags & O_NOFOLLOW) == 0 && (flags & O_EXCL) == 0;
  const auto name = name_for_kernel(path, follows_last);
  if (!name) return failure(name);
  FileDescriptor file{::openat(top_.get(), name->c_str(), flags | O_CLOEXEC | (live_ ? 0 : O_NOFOLLOW), permissions)};
  if (!file) return failure_at(path, errno);
  return file;
}

Result<std::string> DirectoryRoot::host_path(std::string_view path) const {
  return walk(path, LastName::MayBeMissing).map([this](const std::string& inside) { return shown(inside); });
}

Result<std::string> DirectoryRoot::read(std::string_view path) const {
  return open_to_read(path).and_then([&](const Opened& opened) { return content_of(path, opened); });
}

Result<std::string> DirectoryRoot::read_with_status(std::string_view path, Result<FileStatus>& found) const {
  const auto opened = open_to_read(path);
  found = opened ? opened->status : status(path);
  return opened ? content_of(path, *opened) : failure(opened);
}

Result<DirectoryRoot::Opened> DirectoryRoot::open_to_read(std::string_view path) const {
  auto file = open_file(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file) return failure(file);
  struct stat found{};
  if (::fstat(file->get(), &found) != 0) return failure_at(path, errno);
  if (S_ISDIR(found.st_mode)) return failure_at(path, EISDIR);
  if (!S_ISREG(found.st_mode)) return failure(shown(path), "not a regular file");
  if ((found.st_mode & read_permissions) == 0) return failure_at(path, EACCES);
  return Opened{std::move(*file), status_from(found), found.st_size};
}

Result<std::string> DirectoryRoot::content_of(std::string_view path, const Opened& opened) const {
  // The size that sysfs and procfs report says nothing about the content.
  std::string content;
  std::array<char, 16384> block;
  const std::size_t limit = size_limit_of(path);
  while (content.size() <= limit) {
    const ssize_t length = ::read(opened.file.get(), block.data(), block.size());
    if (length == 0) return content;
    if (length < 0 && errno != EINTR) return failure_at(path, errno);
    if (length > 0) content.append(block.data(), length);
    if (!live_ && std::ssize(content) == opened.size && content.size() <= limit) return content;
  }
  return failure(shown(path), larger_than(limit));
}

Result<std::vector<std::string>> DirectoryRoot::list(std::string_view path) const {
  auto file = open_file(path, O_RDONLY | O_DIRECTORY);
  if (!file) return failure(file);

  // Without readdir(3), whose set-up costs more than the listing of a queue's CPUs.
  std::vector<std::string> names;
  alignas(dirent64) std::array<char, 16384> block;
  for (ssize_t length = 0; (length = ::syscall(SYS_getdents64, file->get(), block.data(), block.size())) != 0;) {
    if (length < 0) return failure_at(path, errno);
    for (ssize_t offset = 0; offset < length;) {
      const auto* entry = reinterpret_cast<const dirent64*>(block.data() + offset);
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
      offset += entry->d_reclen;
    }
  }
  std::ranges::sort(names);
  return names;
}

Result<FileStatus> DirectoryRoot::status(std::string_view path) const {
  const auto file = live_ ? FileDescriptor{} : open_file(path, O_PATH);
  if (!file) return failure(file);
  const auto name = live_ ? name_for_kernel(path, true) : "";
  if (!name) return failure(name);
  struct stat found{};
  if (::fstatat((live_ ? top_ : *file).get(), name->c_str(), &found, AT_EMPTY_PATH) != 0)
    return failure_at(path, errno);
  return status_from(found);
}

Result<std::string> DirectoryRoot::resolve(std::string_view path) const { return walk(path, LastName::MustExist); }

Result<std::string> DirectoryRoot::walk(std::string_view path, LastName last_name) const {
  auto inside =
      follow_links(path, [this](const std::string& walked) { return look_up_below(top_.get(), walked); }, last_name);
  if (!inside) return failure_at(path, inside.error());
  return std::move(*inside);
}

Result<std::string> DirectoryRoot::name_for_kernel(std::string_view path, bool follows_last) const {
  if (path.empty()) return failure_at(path, ENOENT);
  if (path.find('\0') != std::string_view::npos) return failure_at(path, EINVAL);
  // No link leads out of the live host, so the kernel may follow them, which is much cheaper.
  if (live_) return below_top(path);

  const std::string_view last = path.substr(path.rfind('/') + 1);
  if (follows_last || last.empty() || last == "..") return walk(path, LastName::MayBeMissing).map(below_top);
  const auto parent = walk("/" + std::string{path.substr(0, path.size() - last.size())}, LastName::MustExist);
  if (!parent) return failure_at(path, parent.error().code.value());
  return below_top(*parent + "/" + std::string{last});
}

std::string DirectoryRoot::shown(std::string_view path) const {
  return fmt::format("{}{}{}", directory_, path.starts_with('/') ? "" : "/", path);
}

tl::unexpected<Error> DirectoryRoot::failure_at(std::string_view path, int errno_value) const {
  return system_failure(shown(path), errno_value);
}

}  // namespace nvmebalance
