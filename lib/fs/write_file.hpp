#pragma once

#include <string>
#include <string_view>

#include "fs/directory_root.hpp"

// For files of our own. Whatever the umask, everybody can read what these make, since `plan` needs no privilege.
namespace nvmebalance {

// Makes what is missing of a directory and its parents. Returns the topmost that it made, or "" if it made none.
[[nodiscard]] Result<std::string> make_directories(const DirectoryRoot& root, std::string_view path);

// Replaces a file atomically, through a draft beside it.
[[nodiscard]] Result<void> replace_file(const DirectoryRoot& root, const std::string& path, std::string_view text);
// Removes it and any draft of it. It is no fault if they are not there.
[[nodiscard]] Result<void> remove_file(const DirectoryRoot& root, const std::string& path);
[[nodiscard]] inline std::string draft_of(const std::string& path) { return path + ".new"; }

}  // namespace nvmebalance
