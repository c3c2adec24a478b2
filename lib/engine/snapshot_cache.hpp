#pragma once

#include <map>
#include <set>
#include <string>

#include "base/time.hpp"
#include "discover/recheck.hpp"
#include "engine/reset_watch.hpp"
#include "model/journal_state.hpp"

namespace nvmebalance {

// Reading the machine is the most costly part of a pass. This tells when the last reading will no longer do.
class SnapshotCache {
 public:
  explicit SnapshotCache(const Root& root) : root_{root} {}

  // Call these around each reading of the machine. What changes between the two then shows at the next check.
  void before_reading();
  void after_reading(const Snapshot& snapshot, const JournalState& journal, Time now);

  // Every 25 s this reads the files that others can write, and every 10 s on a small host under load.
  [[nodiscard]] bool has_expired(Time now, bool is_under_load = false);
  // A small directory sends no events and is cheap to read, so its snapshot is never kept.
  [[nodiscard]] bool needs_polling() const { return expired_; }
  [[nodiscard]] bool has_a_move_landed() const { return recheck_.has_a_move_landed(root_); }
  // Whether a controller or irqbalance is still starting. No event may tell when it is ready.
  [[nodiscard]] bool is_settling(Time now) const;

 private:
  const Root& root_;
  bool expired_ = true;
  Time read_again_at_, checked_at_;
  std::string outline_;
  std::string remedy_record_;  // as of the last reading; empty unless `remedy` has run
  Recheck recheck_;
  ResetWatch resets_{root_};
  std::set<int> irqbalance_sockets_;
  std::map<std::string, Time> unsettled_since_;
};

}  // namespace nvmebalance
