#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fs/root.hpp"
#include "model/journal_state.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// The few host-wide facts that a snapshot rests on and that change with no event, as text to compare.
[[nodiscard]] std::string read_outline(const Root& root);

// Tells whether a snapshot still holds, from only the files that somebody can write.
class Recheck {
 public:
  Recheck() = default;
  // `outline` is from just before the snapshot, so that nothing slips between the two.
  Recheck(const Snapshot& snapshot, std::string outline, const JournalState& journal);

  [[nodiscard]] std::size_t files() const { return settings_.size() + blocking_.size() + threads_.size(); }
  [[nodiscard]] bool still_holds(const Root& root) const;
  // A vector takes its new mask only with its next interrupt.
  [[nodiscard]] bool has_a_move_landed(const Root& root) const;

 private:
  struct Expected {
    std::optional<SettingKind> kind;  // none for a file that is no setting
    std::string path, value;
  };

  void expect_devices(const Snapshot& snapshot);
  void expect_steering(const Snapshot& snapshot, const JournalState& journal);
  void expect_paths(const Snapshot& snapshot);
  [[nodiscard]] bool blocking_files_hold(const Root& root) const;

  std::string outline_;
  std::string irqbalance_;
  int irqbalance_pid_ = 0;
  std::vector<Expected> settings_, blocking_, threads_, moving_, unread_;
  std::vector<Connection> routes_;                       // one connection for each
  std::vector<std::pair<std::string, bool>> optimized_;  // Disk::is_optimized by its path, where there are several
  std::map<std::string, std::string> steering_;          // NicSteering::answer by interface
};

}  // namespace nvmebalance
