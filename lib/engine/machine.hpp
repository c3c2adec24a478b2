#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "model/change.hpp"
#include "model/journal_state.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// What the engine reads and writes: a host with its journal, or a simulation of one.
class Machine {
 public:
  virtual ~Machine() = default;

  // Globs on the names of the systemd units that each reading is to include.
  virtual void watch_applications(const std::vector<std::string>& /*patterns*/) {}
  // `previous` is the last snapshot, or an empty one.
  [[nodiscard]] virtual Snapshot read(const Snapshot& previous, Time now) = 0;
  // Whether the last snapshot is out of date although no event said so. With `check_moves`, a vector that has taken
  // its new mask counts too. Under load, it may check more often.
  [[nodiscard]] virtual bool has_changed(Time now, bool check_moves, bool is_under_load) = 0;
  // Whether something is under way, such as a reconnect, whose end may send no event.
  [[nodiscard]] virtual bool is_settling(Time /*now*/) const { return false; }
  // Whether nothing would tell of a change, so that the machine is read at every pass.
  [[nodiscard]] virtual bool needs_polling() const { return false; }

  // As of the last reading or write.
  [[nodiscard]] virtual const JournalState& journal() const = 0;
  // Takes the reconciled journal. It is in use even if storing it fails.
  [[nodiscard]] virtual Result<void> store(JournalState journal) = 0;

  // False in a dry run.
  [[nodiscard]] virtual bool is_writable() const { return true; }
  // As Writer::apply and Writer::finished.
  [[nodiscard]] virtual std::vector<Outcome> write(const Snapshot& snapshot, std::span<const Change> changes) = 0;
  [[nodiscard]] virtual std::vector<Outcome> finished(Time /*deadline*/) { return {}; }
};

}  // namespace nvmebalance
