#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "levers/system_calls.hpp"
#include "model/change.hpp"
#include "model/journal_state.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// A NIC's driver restarts a queue some time after the write. This lets one be back before the next one stops.
constexpr Duration queue_restart_time{50};

struct WriteError {
  Outcome::Status status{};
  Error error;
  bool may_have_landed = false;  // only the next reading can tell
};

template <typename T>
using Attempt = tl::expected<T, WriteError>;

[[nodiscard]] inline tl::unexpected<WriteError> write_error(Outcome::Status status, Error error) {
  return tl::unexpected(WriteError{status, std::move(error)});
}

// One setting, and the machine that it is on.
struct Target {
  const DirectoryRoot& root;
  SystemCalls& system;
  SettingKind kind;
  const Setting& setting;
  std::string_view item{};  // of its SettingId
};

struct WriteRequest {
  std::string from;                 // nothing is written unless the setting still has this value
  std::vector<std::string> values;  // each after the first is for a kernel that rejects the one before
};

// A change as lines of a bash script, in which `$root` is the machine's root and `problem` reports a failure.
struct ShellSteps {
  std::vector<std::string_view> functions;  // the definitions that the lines need
  std::vector<std::string> checks;          // all changes' checks run before any change is made
  std::vector<std::string> apply, undo;
};

// One way to change the machine. A driver has no state. For a kind that may block, `change` runs in a child process.
class Driver {
 public:
  virtual ~Driver() = default;

  // Compares, writes and reads back. The result is empty if the value could not be read back.
  [[nodiscard]] virtual Attempt<std::optional<std::string>> change(const Target& target,
                                                                   const WriteRequest& request) const = 0;
  // The part of the value that the kernel is acting on, where it picks one and may do so late. Empty if unknown.
  [[nodiscard]] virtual std::string effective(const Target& /*target*/) const { return {}; }
  // For a setting that has stopped being ours without a hand-back: ends what we had set up beside it.
  virtual void let_go(const Root& /*root*/, const SettingId& /*id*/) const {}

  // The rest are pure.

  // For messages: a path, "thread 812".
  [[nodiscard]] virtual std::string name(const Setting& setting) const = 0;
  // Why the kernel would refuse such a write for good.
  [[nodiscard]] virtual std::string_view refusal() const { return "the kernel manages it"; }
  // Whether a refusal means that the kernel places the thing itself.
  [[nodiscard]] virtual bool is_refused_when_managed() const { return true; }
  // For a setting that the snapshot lacks although no read failed: whether it is only out of reach for now.
  [[nodiscard]] virtual bool may_return(const SettingId& /*id*/, std::uint64_t /*incarnation*/,
                                        const Snapshot& /*snapshot*/) const {
    return false;
  }
  // For a setting that no longer has the value that we wrote.
  enum class Cause { Somebody, Kernel, Reset };
  [[nodiscard]] virtual Cause cause_of_change(const SettingId& /*id*/, const JournalEntry& /*entry*/,
                                              const Snapshot& /*snapshot*/,
                                              const Disturbances& /*disturbances*/) const {
    return Cause::Somebody;
  }
  [[nodiscard]] virtual ShellSteps as_shell(const Change& change, const Snapshot& snapshot) const = 0;
};

[[nodiscard]] const Driver& driver_of(SettingKind kind);

// For drivers: fails as Stale unless `present` is the value that the request starts from.
[[nodiscard]] Attempt<void> compare(const std::string& name, const std::string& present, const WriteRequest& request);
// Tries the request's values in turn, for as long as the kernel finds no CPU in them that it can use or has heard of.
// `write` and the result are an errno value or 0.
[[nodiscard]] int write_first_accepted(const WriteRequest& request,
                                       const std::function<int(const std::string&)>& write);

}  // namespace nvmebalance
