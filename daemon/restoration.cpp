#include "restoration.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include "plan/explain.hpp"

namespace nvmebalance {
namespace {

constexpr std::string_view promise_file = "/run/nvmebalance/restore-on-exit";

}  // namespace

Restoration restore_all(const DirectoryRoot& root, Engine& engine) {
  Restoration done = restore(engine, root.is_live());
  if (!engine.machine().journal().held.empty()) return done;
  if (const auto withdrawn = promise_restore(root, false); !withdrawn) done.error = withdrawn.error();
  return done;
}

void explain_restoration(Restoration& done, const Snapshot& snapshot, std::string_view cause) {
  for (Outcome& outcome : done.outcomes) {
    Change& change = outcome.change;
    change.explanation.cause = cause;
    if (change.controller.empty()) change.explanation.controllers = controllers_sharing(snapshot, change);
  }
}

std::string describe_yield(const SettingId& setting) {
  return fmt::format("somebody else changed the {}, so it is left to them", label_of(setting));
}

Result<void> promise_restore(const DirectoryRoot& root, bool promised) {
  if (promised) return root.open_file(promise_file, O_WRONLY | O_CREAT, 0644).map([](const FileDescriptor&) {});
  const auto path = root.host_path(promise_file);
  if (!path) return failure(path);
  if (::unlink(path->c_str()) != 0 && errno != ENOENT) return system_failure(promise_file, errno);
  return {};
}

bool is_restore_promised(const Root& root) { return root.exists(promise_file); }

}  // namespace nvmebalance
