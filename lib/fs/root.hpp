#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"

namespace nvmebalance {

// As in sysfs, a file with none of these cannot be read, even by root.
constexpr unsigned read_permissions = 0444;
// Room for /proc/interrupts with 1,024 CPUs and 5,000 IRQs.
constexpr std::size_t largest_file = std::size_t{64} << 20;

struct FileStatus {
  bool is_directory = false;
  unsigned permissions = 0;  // 0644
  std::uint64_t inode = 0;   // 0 where the root has none
};

// A machine's files, read-only: the live host, a directory or an archive.
// Paths are as on the live host ("/sys/class/nvme"). Links are followed, but never out of the root.
class Root {
 public:
  virtual ~Root() = default;

  // True for the running kernel, which may then be asked through netlink, BPF and the like too.
  [[nodiscard]] virtual bool is_live() const = 0;

  [[nodiscard]] virtual Result<std::string> read(std::string_view path) const = 0;
  // The same, and also the status, if the file exists.
  [[nodiscard]] virtual Result<std::string> read_with_status(std::string_view path, Result<FileStatus>& found) const {
    found = status(path);
    return read(path);
  }
  // For a file whose reader may have to wait for I/O or for one of the kernel's big locks. Fails with `timed_out` then.
  [[nodiscard]] virtual Result<std::string> read_with_deadline(const std::string& path) const {
    return call_with_deadline(path, [](const Root& root, const std::string& file) { return root.read(file); }, path);
  }
  // The same for any function that may block. It may run in another process. `key` names what it would wait for.
  using Call = Result<std::string> (*)(const Root& root, const std::string& argument);
  [[nodiscard]] virtual Result<std::string> call_with_deadline(const std::string& /*key*/, Call function,
                                                               const std::string& argument) const {
    return function(*this, argument);
  }
  // The names in a directory, sorted.
  [[nodiscard]] virtual Result<std::vector<std::string>> list(std::string_view path) const = 0;
  [[nodiscard]] virtual Result<FileStatus> status(std::string_view path) const = 0;
  // The same file's path with no link, "." or ".." in it.
  [[nodiscard]] virtual Result<std::string> resolve(std::string_view path) const = 0;

  // Where `path` is for calls that take no descriptor, such as connect(2). Its parent must exist.
  [[nodiscard]] virtual Result<std::string> host_path(std::string_view path) const {
    return failure(path, "not on a file system");
  }

  // A reader that learns something by other means than a file hands it in here, as the file that it falls back on.
  // Only a capture keeps it.
  virtual void note(std::string_view /*path*/, std::string_view /*content*/) const {}

  [[nodiscard]] bool exists(std::string_view path) const { return status(path).has_value(); }

  // These three are for callers to whom a failure means the same as a missing file.
  [[nodiscard]] std::string trimmed_text(std::string_view path, std::string_view otherwise = {}) const {
    const auto text = read(path);
    return std::string{text ? trim(*text) : otherwise};
  }
  [[nodiscard]] std::vector<std::string> names_in(std::string_view path) const {
    return list(path).value_or(std::vector<std::string>{});
  }
  [[nodiscard]] std::uint64_t inode_of(std::string_view path) const {
    return status(path).value_or(FileStatus{}).inode;
  }
};

}  // namespace nvmebalance
