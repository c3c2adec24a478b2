#pragma once

#include <map>
#include <string>

#include "fs/links.hpp"
#include "fs/root.hpp"

namespace nvmebalance {

// A tree of files in memory: an unpacked archive, a capture in the making, or a made-up machine.
class MemoryRoot final : public Root {
 public:
  struct Entry {
    enum class Type { File, Directory, Link } type = Type::Directory;
    std::string content;  // a file's bytes or a link's target
    unsigned permissions = 0755;

    [[nodiscard]] PathStep step() const;
    bool operator==(const Entry&) const = default;
  };
  using Entries = std::map<std::string, Entry, std::less<>>;

  // Each replaces what is at `path` and makes its parents. `path` is taken as written: links in it are not followed.
  void add_file(std::string_view path, std::string content, unsigned permissions = 0644);
  void add_directory(std::string_view path);
  void add_link(std::string_view path, std::string target);
  void add(std::string_view path, Entry entry);
  void remove(std::string_view path);         // with all below it
  void make_top(std::string_view directory);  // keeps only what is below it, moved up to "/"

  // How entries() spells a path: "/a/b" for "./a//b/". Empty for the top, which has no entry.
  [[nodiscard]] static std::string key_of(std::string_view path);
  // By absolute path, so a directory comes before its contents.
  [[nodiscard]] const Entries& entries() const { return entries_; }

  [[nodiscard]] bool is_live() const override { return false; }
  [[nodiscard]] Result<std::string> read(std::string_view path) const override;
  [[nodiscard]] Result<std::vector<std::string>> list(std::string_view path) const override;
  [[nodiscard]] Result<FileStatus> status(std::string_view path) const override;
  [[nodiscard]] Result<std::string> resolve(std::string_view path) const override;

 private:
  void remove_below(const std::string& key);
  [[nodiscard]] const Entry& entry_at(const std::string& resolved) const;

  Entries entries_;
};

}  // namespace nvmebalance
