#pragma once

#include <string>

#include "apply/system_calls.hpp"
#include "model/change.hpp"

namespace nvmebalance {

struct WriteError {
  Outcome::Status status{};
  Error error;
};

template <typename T>
using Attempt = tl::expected<T, WriteError>;

[[nodiscard]] tl::unexpected<WriteError> write_error(Outcome::Status status, Error error);

// One setting of the machine, be it a file, a thread or irqbalance's list, for the length of one change.
class Lever {
 public:
  Lever(const DirectoryRoot& root, SystemCalls& system, SettingKind kind, Setting setting)
      : root_{&root}, system_{&system}, kind_{kind}, setting_{std::move(setting)} {}

  // Confirms that it is still the thing that the snapshot saw, with the value `from`, and gets ready to write `to`.
  // With `instead`, that is written if the kernel rejects `to`.
  [[nodiscard]] Attempt<void> prepare(const std::string& from, const std::string& to,
                                      const std::optional<std::string>& instead);

  // Whether the kernel may keep a writer waiting: for I/O in flight, or for one of its big locks.
  [[nodiscard]] bool may_block() const;
  [[nodiscard]] Attempt<void> write();
  // For those that may block: write() in two halves, the first of which is safe in a forked child.
  [[nodiscard]] int write_file();
  [[nodiscard]] Attempt<void> judge(int error) const;
  [[nodiscard]] int file() const { return file_.get(); }

  [[nodiscard]] Result<std::string> read() const;
  [[nodiscard]] std::string name() const;

 private:
  [[nodiscard]] bool is_same_thing() const;
  [[nodiscard]] Attempt<void> open();
  [[nodiscard]] int write_thread() const;

  const DirectoryRoot* root_;
  SystemCalls* system_;
  SettingKind kind_;
  Setting setting_;
  FileDescriptor file_;
  std::size_t stand_in_size_ = 0;      // of an ordinary file that stands in for one of the kernel's
  std::vector<std::string> attempts_;  // what to write, in order of preference
};

}  // namespace nvmebalance
