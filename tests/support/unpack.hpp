#pragma once

#include <filesystem>
#include <fstream>

#include "fs/memory_root.hpp"

namespace nvmebalance {

// Writes the tree below `directory`, with its links and file modes. What is already there stays, or is replaced.
inline void unpack(const MemoryRoot& tree, const std::filesystem::path& directory) {
  namespace fs = std::filesystem;
  using Type = MemoryRoot::Entry::Type;
  fs::create_directories(directory);
  for (const auto& [inside, entry] : tree.entries()) {
    const fs::path path = directory / inside.substr(1);
    if (entry.type == Type::Directory) {
      if (!fs::is_directory(fs::symlink_status(path))) fs::remove(path);
      fs::create_directory(path);
      continue;
    }
    fs::remove_all(path);
    if (entry.type == Type::Link) {
      fs::create_symlink(entry.content, path);
    } else {
      std::ofstream{path, std::ios::binary} << entry.content;
      fs::permissions(path, static_cast<fs::perms>(entry.permissions));
    }
  }
}

}  // namespace nvmebalance
