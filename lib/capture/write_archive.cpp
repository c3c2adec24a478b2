#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>

#include "base/handle.hpp"
#include "capture/archive.hpp"
#include "capture/libarchive.hpp"

namespace nvmebalance {
namespace {

// A fixed date keeps archives reproducible, and tar warns about 1970.
constexpr time_t first_of_january_2000 = 946'684'800;

bool write_member(const LibArchive& lib, archive* writer, const std::string& path, const MemoryRoot::Entry& entry) {
  using Type = MemoryRoot::Entry::Type;
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> member{lib.archive_entry_new(),
                                                                        lib.archive_entry_free};
  const std::string_view data = entry.type == Type::File ? std::string_view{entry.content} : "";
  lib.archive_entry_set_pathname(member.get(), path.substr(1).c_str());
  lib.archive_entry_set_mtime(member.get(), first_of_january_2000, 0);
  lib.archive_entry_set_perm(member.get(), entry.permissions);
  lib.archive_entry_set_size(member.get(), std::ssize(data));
  lib.archive_entry_set_filetype(member.get(), entry.type == Type::Directory ? AE_IFDIR : AE_IFREG);
  if (entry.type == Type::Link) {
    lib.archive_entry_set_filetype(member.get(), AE_IFLNK);
    lib.archive_entry_set_symlink(member.get(), entry.content.c_str());
  }
  return lib.archive_write_header(writer, member.get()) == ARCHIVE_OK &&
         (data.empty() || lib.archive_write_data(writer, data.data(), data.size()) == std::ssize(data));
}

Result<void> write_tar(const MemoryRoot& tree, int file, const std::string& path) {
  const LibArchive lib;
  if (lib.error()) return tl::unexpected(*lib.error());
  const ArchiveHandle owner{lib.archive_write_new(), lib.archive_write_free};
  archive* writer = owner.get();
  bool good = lib.archive_write_set_format_gnutar(writer) == ARCHIVE_OK &&
              lib.archive_write_add_filter_gzip(writer) == ARCHIVE_OK &&
              lib.archive_write_set_options(writer, "gzip:!timestamp") == ARCHIVE_OK &&
              lib.archive_write_set_bytes_in_last_block(writer, 1) == ARCHIVE_OK &&
              lib.archive_write_open_fd(writer, file) == ARCHIVE_OK;
  for (const auto& [inside, entry] : tree.entries()) good = good && write_member(lib, writer, inside, entry);
  if (good && lib.archive_write_close(writer) == ARCHIVE_OK) return {};
  return system_failure(path, lib.archive_errno(writer) > 0 ? lib.archive_errno(writer) : EIO);
}

}  // namespace

Result<void> write_archive(const MemoryRoot& tree, const std::string& path) {
  // A rename must never take the place of a device such as /dev/stdout, or of a link.
  struct stat found{};
  if (::stat(path.c_str(), &found) == 0 && !S_ISREG(found.st_mode)) {
    if (S_ISBLK(found.st_mode)) return failure(path, "is a block device");
    const FileDescriptor stream{::open(path.c_str(), O_WRONLY | O_NOCTTY | O_CLOEXEC)};
    if (!stream) return system_failure(path, errno);
    return write_tar(tree, stream.get(), path);
  }
  std::error_code is_new;
  const std::string existing = std::filesystem::canonical(path, is_new);
  const std::string& target = is_new ? path : existing;

  const std::string draft = fmt::format("{}.{:08x}.part", target, std::random_device{}());
  const FileDescriptor file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)};
  if (!file) return system_failure(path, errno);
  auto written = write_tar(tree, file.get(), path);
  if (written && (::fsync(file.get()) != 0 || std::rename(draft.c_str(), target.c_str()) != 0)) {
    written = system_failure(path, errno);
  }
  if (!written) ::unlink(draft.c_str());
  return written;
}

}  // namespace nvmebalance
