#pragma once

#include <string_view>

#include "fs/directory_root.hpp"

namespace nvmebalance {

// The calls at which the writer can fail or die. Tests override them to inject that. An int is an errno value, or 0.
class SystemCalls {
 public:
  virtual ~SystemCalls() = default;

  [[nodiscard]] virtual Result<FileDescriptor> open_setting(const DirectoryRoot& root, std::string_view path);
  [[nodiscard]] virtual Result<std::string> read_setting(const Root& root, std::string_view path);
  [[nodiscard]] virtual int write_setting(int file, std::string_view text);
  [[nodiscard]] virtual int write_journal(int file, std::string_view text);
  [[nodiscard]] virtual int rename(int directory, const char* from, const char* to);
};

}  // namespace nvmebalance
