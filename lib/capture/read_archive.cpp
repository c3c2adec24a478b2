#include <endian.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "base/handle.hpp"
#include "base/text.hpp"
#include "capture/archive.hpp"
#include "capture/libarchive.hpp"
#include "capture/limits.hpp"

namespace nvmebalance {
namespace {

using namespace std::string_view_literals;

tl::unexpected<Error> damaged(const LibArchive& lib, archive* reader) {
  const char* cause = lib.archive_error_string(reader);
  return failure("", "not a readable tar archive" + (cause != nullptr ? ": " + printable(cause) : ""));
}

tl::unexpected<Error> past_limit(std::size_t limit, std::string_view unit) {
  return failure("", fmt::format("the archive is past the limit of {} {}", limit, unit));
}

tl::unexpected<Error> too_much_content() {
  return past_limit(archive_limit::content_size / archive_limit::mebibyte, "MiB of content");
}

tl::unexpected<Error> tar_too_large() { return past_limit(archive_limit::tar_size / archive_limit::mebibyte, "MiB"); }

// Left to itself, libarchive would undo layer upon layer of compression, and start programs for some.
std::optional<int> compression_of(int file) {
  constexpr std::array<std::pair<std::string_view, int>, 7> signatures{{
      {"\x1f\x8b", ARCHIVE_FILTER_GZIP},
      {"BZh", ARCHIVE_FILTER_BZIP2},
      {"\3757zXZ", ARCHIVE_FILTER_XZ},
      {"\x5d\0\0"sv, ARCHIVE_FILTER_LZMA},
      {"LZIP\1", ARCHIVE_FILTER_LZIP},
      {"\x28\xb5\x2f\xfd", ARCHIVE_FILTER_ZSTD},
      {"\x04\x22\x4d\x18", ARCHIVE_FILTER_LZ4},
  }};
  std::array<char, 8> start{};
  if (::pread(file, start.data(), start.size(), 0) < 0) return std::nullopt;
  for (const auto& [signature, filter] : signatures) {
    if (std::string_view{start.data(), start.size()}.starts_with(signature)) return filter;
  }
  return std::nullopt;
}

// liblzma allocates whatever dictionary size a .lzma header names, and that header has no checksum.
bool has_huge_lzma_dictionary(int file) {
  std::uint32_t size = 0;
  return ::pread(file, &size, sizeof size, 1) == sizeof size && le32toh(size) > archive_limit::tar_size;
}

// Stands between the file and the tar reader, to count every byte: padding and extended headers too.
class Decompressor {
 public:
  explicit Decompressor(const LibArchive& lib) : lib_{lib} {}

  Result<void> open(int file) {
    constexpr std::size_t block_size = 65536;
    lib_.archive_read_support_format_raw(reader_.get());
    const auto filter = compression_of(file);
    if (filter == ARCHIVE_FILTER_LZMA && has_huge_lzma_dictionary(file)) return tar_too_large();
    archive_entry* whole = nullptr;
    if ((filter && lib_.archive_read_append_filter(reader_.get(), *filter) != ARCHIVE_OK) ||
        lib_.archive_read_open_fd(reader_.get(), file, block_size) != ARCHIVE_OK ||
        lib_.archive_read_next_header(reader_.get(), &whole) != ARCHIVE_OK) {
      return damaged(lib_, reader_.get());
    }
    return {};
  }

  // The next block's length: 0 at the end, -1 once error() is set.
  la_ssize_t next(const void** block) {
    if (ended_) return error_ ? -1 : 0;
    std::size_t length = 0;
    la_int64_t offset = 0;
    const int status = lib_.archive_read_data_block(reader_.get(), block, &length, &offset);
    total_ += length;
    if (status < ARCHIVE_OK) error_ = damaged(lib_, reader_.get()).value();
    if (total_ > archive_limit::tar_size) error_ = tar_too_large().value();
    ended_ = status == ARCHIVE_EOF || error_;
    return error_ ? -1 : static_cast<la_ssize_t>(length);
  }

  // A compressed stream's checksum is at its end, so damage shows only once all of it has been read.
  void read_to_end() {
    const void* block = nullptr;
    while (next(&block) > 0) {
    }
  }

  [[nodiscard]] const std::optional<Error>& error() const { return error_; }

 private:
  const LibArchive& lib_;
  ArchiveHandle reader_{lib_.archive_read_new(), lib_.archive_read_free};
  std::size_t total_ = 0;
  bool ended_ = false;
  std::optional<Error> error_;
};

class TarReader {
 public:
  explicit TarReader(const LibArchive& lib) : lib_{lib} {}

  Result<MemoryRoot> read(Decompressor& input) && {
    lib_.archive_read_support_format_tar(reader_.get());
    const auto next_block = [](archive*, void* from, const void** block) {
      return static_cast<Decompressor*>(from)->next(block);
    };
    if (lib_.archive_read_open(reader_.get(), &input, nullptr, next_block, nullptr) != ARCHIVE_OK) {
      return damaged(lib_, reader_.get());
    }
    while (true) {
      archive_entry* member = nullptr;
      const int status = lib_.archive_read_next_header(reader_.get(), &member);
      if (status == ARCHIVE_EOF) break;
      // A warning is about a name that the locale cannot spell, and we want its bytes anyway.
      if (status != ARCHIVE_OK && status != ARCHIVE_WARN) return damaged(lib_, reader_.get());
      if (const auto added = add(member); !added) return failure(added);
    }
    input.read_to_end();
    return std::move(tree_);
  }

 private:
  using Entry = MemoryRoot::Entry;

  static std::string_view text_of(const char* text) { return text != nullptr ? text : ""; }

  Result<void> add(archive_entry* member) {
    const std::string_view path = text_of(lib_.archive_entry_pathname(member));
    const std::size_t longest = std::max({path.size(), text_of(lib_.archive_entry_symlink(member)).size(),
                                          text_of(lib_.archive_entry_hardlink(member)).size()});
    if (longest > archive_limit::path_length) return past_limit(archive_limit::path_length, "bytes in a path");

    auto entry = entry_of(member);
    if (!entry) return failure(entry);
    content_ += entry->content.size();

    const std::size_t before = tree_.entries().size();
    tree_.add(path, std::move(*entry));
    const std::size_t made = std::max(tree_.entries().size(), before + 1) - before;
    entries_ += made;
    content_ += made * path.size();
    if (entries_ > archive_limit::entries) return past_limit(archive_limit::entries, "entries");
    if (content_ > archive_limit::content_size) return too_much_content();
    return {};
  }

  Result<Entry> entry_of(archive_entry* member) {
    if (const char* twin = lib_.archive_entry_hardlink(member)) {
      const auto found = tree_.entries().find(MemoryRoot::key_of(twin));
      if (found == tree_.entries().end()) return Entry{Entry::Type::File, "", 0};
      if (!has_room_for(found->second.content.size())) return too_much_content();
      return found->second;
    }
    switch (lib_.archive_entry_filetype(member)) {
      case AE_IFDIR: return Entry{};
      case AE_IFLNK: return Entry{Entry::Type::Link, std::string{text_of(lib_.archive_entry_symlink(member))}, 0777};
      case AE_IFREG: return file_of(member);
      default: return Entry{Entry::Type::File, "", 0};  // a device or FIFO is there, but cannot be read
    }
  }

  Result<Entry> file_of(archive_entry* member) {
    const auto size = static_cast<std::uint64_t>(lib_.archive_entry_size(member));
    if (!has_room_for(size)) return too_much_content();
    Entry file{Entry::Type::File, std::string(size, '\0'), lib_.archive_entry_perm(member) & 0777U};
    if (size > 0 && lib_.archive_read_data(reader_.get(), file.content.data(), size) < 0)
      return damaged(lib_, reader_.get());
    return file;
  }

  [[nodiscard]] bool has_room_for(std::uint64_t size) const { return size <= archive_limit::content_size - content_; }

  const LibArchive& lib_;
  ArchiveHandle reader_{lib_.archive_read_new(), lib_.archive_read_free};
  MemoryRoot tree_;
  std::size_t entries_ = 0;
  std::size_t content_ = 0;
};

// The machine's root is the shallowest folder that has sys/ or proc/.
Result<MemoryRoot> without_leading_folders(MemoryRoot tree) {
  const auto depth = [](std::string_view path) { return std::ranges::count(path, '/'); };
  std::optional<std::string> top, rival;
  for (const auto& [path, entry] : tree.entries()) {
    if (entry.type != MemoryRoot::Entry::Type::Directory) continue;
    if (!path.ends_with("/sys") && !path.ends_with("/proc")) continue;
    const std::string folder = path.substr(0, path.rfind('/'));
    if (!top || depth(folder) < depth(*top)) {
      top = folder;
      rival.reset();
    } else if (depth(folder) == depth(*top) && folder != *top) {
      rival = folder;
    }
  }
  if (rival) {
    return failure("", fmt::format("the archive holds more than one machine: {} and {}", quote(top->substr(1)),
                                   quote(rival->substr(1))));
  }
  if (top && !top->empty()) tree.make_top(*top);
  return tree;
}

Result<MemoryRoot> read_tar_file(const std::string& path) {
  const FileDescriptor file{::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)};
  struct stat found{};
  if (!file || ::fstat(file.get(), &found) != 0) return system_failure("", errno);
  if (!S_ISREG(found.st_mode)) return failure("", "not a regular file");
  if (found.st_size == 0) return failure("", "the file is empty");
  if (std::cmp_greater(found.st_size, archive_limit::tar_size)) return tar_too_large();

  const LibArchive lib;
  if (lib.error()) return tl::unexpected(*lib.error());
  Decompressor input{lib};
  if (const auto opened = input.open(file.get()); !opened) return failure(opened);
  auto tree = TarReader{lib}.read(input);
  if (input.error()) return tl::unexpected(*input.error());
  return tree;
}

}  // namespace

Result<MemoryRoot> read_archive(const std::string& path) {
  auto tree = read_tar_file(path).and_then(without_leading_folders);
  if (!tree) tree.error().where = path;
  return tree;
}

}  // namespace nvmebalance
