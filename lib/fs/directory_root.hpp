#pragma once

#include <string>

#include "base/handle.hpp"
#include "fs/deadline_caller.hpp"
#include "fs/links.hpp"
#include "fs/root.hpp"

namespace nvmebalance {

// The live host, or a directory that stands in for it.
class DirectoryRoot final : public Root {
 public:
  // A container has the host's /proc, /sys and /run below some other directory.
  [[nodiscard]] static Result<DirectoryRoot> live(const std::string& directory = "/");
  // Never live, even for "/".
  [[nodiscard]] static Result<DirectoryRoot> open(const std::string& directory);

  // open(2) inside the root, always with O_CLOEXEC.
  [[nodiscard]] Result<FileDescriptor> open_file(std::string_view path, int flags, unsigned permissions = 0) const;

  [[nodiscard]] bool is_live() const override { return live_; }
  [[nodiscard]] Result<std::string> read(std::string_view path) const override;
  [[nodiscard]] Result<std::string> read_with_status(std::string_view path, Result<FileStatus>& found) const override;
  [[nodiscard]] Result<std::vector<std::string>> list(std::string_view path) const override;
  [[nodiscard]] Result<FileStatus> status(std::string_view path) const override;
  [[nodiscard]] Result<std::string> resolve(std::string_view path) const override;
  [[nodiscard]] Result<std::string> host_path(std::string_view path) const override;
  [[nodiscard]] Result<std::string> call_with_deadline(const std::string& key, Call function,
                                                       const std::string& argument) const override {
    return caller_.call(*this, top_, key, function, argument);
  }

  // A child process in which this root still works.
  [[nodiscard]] Result<ChildProcess> start_child(const ChildProcess::Serve& serve) const {
    return ChildProcess::start(top_, serve);
  }

 private:
  struct Opened {
    FileDescriptor file;
    FileStatus status;
    off_t size = 0;
  };

  DirectoryRoot(FileDescriptor top, std::string directory);

  [[nodiscard]] Result<Opened> open_to_read(std::string_view path) const;
  [[nodiscard]] Result<std::string> content_of(std::string_view path, const Opened& opened) const;
  [[nodiscard]] Result<std::string> walk(std::string_view path, LastName last_name) const;
  // Relative to top_, and sure to stay below it.
  [[nodiscard]] Result<std::string> name_for_kernel(std::string_view path, bool follows_last) const;
  // Where the user would find it.
  [[nodiscard]] std::string shown(std::string_view path) const;
  [[nodiscard]] tl::unexpected<Error> failure_at(std::string_view path, int errno_value) const;

  FileDescriptor top_;
  std::string directory_;  // without a closing slash
  bool live_ = false;
  mutable DeadlineCaller caller_;  // readers take a const Root
};

}  // namespace nvmebalance
