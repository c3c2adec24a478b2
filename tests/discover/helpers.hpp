#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <functional>

#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "support/values.hpp"

namespace nvmebalance {

using testing::ElementsAre;
using testing::IsEmpty;

// For machines that give no cause for a warning.
inline Snapshot read_clean(const FakeHost& host, const ReadOptions& options = {}) {
  Snapshot snapshot = read_snapshot(host.root(), options);
  EXPECT_THAT(snapshot.warnings, IsEmpty());
  return snapshot;
}

inline std::string value_of(const Snapshot& snapshot, const std::optional<SettingId>& id) {
  return id ? snapshot.settings.at(*id).value : "none";
}

template <typename Id>
std::string spell(const std::optional<Id>& id) {
  return id ? std::to_string(static_cast<long>(*id)) : "-";
}

// "q0 irq 40 on 0-7", "q1 from 0-3 irq 41 on 2", "q2 from 0-7 polled"
inline std::vector<std::string> queues_of(const Snapshot& snapshot, const Controller& controller) {
  std::vector<std::string> lines;
  for (const Queue& queue : controller.queues) {
    std::string& line = lines.emplace_back(fmt::format("q{}", number(queue.id)));
    if (!queue.cpus.empty()) line += " from " + queue.cpus.list();
    if (queue.polled) line += " polled";
    if (queue.vector) {
      line += fmt::format(" irq {} on {}", number(queue.vector->irq), value_of(snapshot, queue.vector->affinity));
    }
  }
  return lines;
}

// Tells of each access before it happens, and counts the reads of each file.
class WatchedRoot final : public Root {
 public:
  explicit WatchedRoot(const Root& root) : root_{root} {}

  std::function<void()> before_access = [] {};
  bool live = false;
  mutable std::map<std::string, unsigned> reads;
  mutable std::map<std::string, std::string> notes;

  bool is_live() const override { return live; }
  Result<std::string> read(std::string_view path) const override {
    ++reads[std::string{path}];
    return accessed().read(path);
  }
  Result<std::vector<std::string>> list(std::string_view path) const override { return accessed().list(path); }
  Result<FileStatus> status(std::string_view path) const override { return accessed().status(path); }
  Result<std::string> resolve(std::string_view path) const override { return accessed().resolve(path); }
  void note(std::string_view path, std::string_view content) const override { notes[std::string{path}] = content; }

 private:
  const Root& accessed() const {
    before_access();
    return root_;
  }

  const Root& root_;
};

}  // namespace nvmebalance
