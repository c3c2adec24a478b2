#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace nvmebalance {

// Paths are relative to the directory, with or without a leading slash.
class TemporaryDirectory {
 public:
  TemporaryDirectory() : path_{std::filesystem::temp_directory_path() / "nvmebalance-XXXXXX"} {
    if (::mkdtemp(path_.data()) == nullptr) throw std::system_error{errno, std::generic_category(), path_};
  }
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& inside) const { return path_ / inside.relative_path(); }

  void write(const std::filesystem::path& inside, std::string_view content) const {
    std::filesystem::create_directories((*this / inside).parent_path());
    // As the kernel would, also to a read-only file, and without changing its inode.
    std::error_code is_new;
    const auto mode = std::filesystem::status(*this / inside, is_new).permissions();
    const bool is_read_only = !is_new && (mode & std::filesystem::perms::owner_write) == std::filesystem::perms::none;
    if (is_read_only) std::filesystem::permissions(*this / inside, mode | std::filesystem::perms::owner_write);
    std::ofstream{*this / inside, std::ios::binary} << content;
    if (is_read_only) std::filesystem::permissions(*this / inside, mode);
  }

  std::string read(const std::filesystem::path& inside) const {
    std::ostringstream content;
    content << std::ifstream{*this / inside, std::ios::binary}.rdbuf();
    return content.str();
  }

 private:
  std::string path_;
};

}  // namespace nvmebalance
