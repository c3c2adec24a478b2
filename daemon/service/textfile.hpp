#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apply/background_write.hpp"
#include "fs/root.hpp"

namespace nvmebalance {

// A file that is replaced whole, and removed with this object: one that stayed would tell of a daemon that has gone.
// It may lie on a disk that has stalled, so a child process does the writing.
class Textfile {
 public:
  Textfile(const Root& root, std::string path) : root_{root}, path_{std::move(path)} {}
  Textfile(const Textfile&) = delete;
  Textfile& operator=(const Textfile&) = delete;
  ~Textfile();

  // Does nothing but say so while an earlier write has not returned.
  [[nodiscard]] Result<void> replace(const std::string& text);

 private:
  [[nodiscard]] Result<void> in_background(const std::function<int()>& work);

  const Root& root_;
  std::string path_;
  std::optional<std::string> target_;  // looked up once, as that too can wait for the disk
  std::optional<BackgroundWrite> unfinished_;
};

}  // namespace nvmebalance
