#pragma once

#include <string>

#include "fs/memory_root.hpp"

namespace nvmebalance {

// Reads a tar archive, compressed or not, within limits.hpp. Folders above sys/ and proc/ are dropped.
[[nodiscard]] Result<MemoryRoot> read_archive(const std::string& path);

// Writes a .tar.gz whose bytes depend on the tree alone. An existing file is replaced whole or not at all.
[[nodiscard]] Result<void> write_archive(const MemoryRoot& tree, const std::string& path);

}  // namespace nvmebalance
