#pragma once

#include <optional>
#include <string>

#include "fs/memory_root.hpp"

namespace nvmebalance {

// Passes each call on to another root, and builds a tree that would give the same answers.
// A file that was only listed is left empty; one that could not be read loses its read permissions.
class Recorder final : public Root {
 public:
  explicit Recorder(const Root& machine) : machine_{machine} {}

  [[nodiscard]] const MemoryRoot& recording() const { return recording_; }

  [[nodiscard]] bool is_live() const override { return machine_.is_live(); }
  [[nodiscard]] Result<std::string> read(std::string_view path) const override;
  [[nodiscard]] Result<std::string> read_with_deadline(const std::string& path) const override;
  [[nodiscard]] Result<std::string> call_with_deadline(const std::string& key, Call function,
                                                       const std::string& argument) const override {
    return machine_.call_with_deadline(key, function, argument);
  }
  [[nodiscard]] Result<std::vector<std::string>> list(std::string_view path) const override;
  [[nodiscard]] Result<FileStatus> status(std::string_view path) const override;
  [[nodiscard]] Result<std::string> resolve(std::string_view path) const override;
  [[nodiscard]] Result<std::string> host_path(std::string_view path) const override { return machine_.host_path(path); }
  void note(std::string_view path, std::string_view content) const override;

 private:
  // Records the directories and links on the way to `path`, and gives its key in the recording.
  std::optional<std::string> record(std::string_view path) const;
  Result<std::string> record_content(const std::optional<std::string>& key, Result<std::string> content) const;
  tl::expected<PathStep, int> record_step(const std::string& path) const;
  tl::expected<MemoryRoot::Entry, int> look_at(const std::string& path) const;

  const Root& machine_;
  mutable MemoryRoot recording_;  // readers take a const Root
};

}  // namespace nvmebalance
