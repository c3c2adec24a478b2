#pragma once

#include <string>
#include <utility>

#include "fs/root.hpp"

namespace nvmebalance {

// A file that is replaced whole, and removed with this object: one that stayed would tell of a daemon that has gone.
// It may lie on a disk that has stalled, so every call has a deadline.
class Textfile {
 public:
  Textfile(const Root& root, std::string path) : root_{root}, path_{std::move(path)} {}
  Textfile(const Textfile&) = delete;
  Textfile& operator=(const Textfile&) = delete;
  ~Textfile();

  [[nodiscard]] Result<void> replace(const std::string& text);

 private:
  const Root& root_;
  std::string path_;
};

}  // namespace nvmebalance
