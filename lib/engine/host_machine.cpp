#include "engine/host_machine.hpp"

#include "discover/cgroup/read_applications.hpp"
#include "discover/irq/irqbalance.hpp"
#include "discover/read.hpp"
#include "history/bans.hpp"
#include "plan/units/shortage.hpp"

namespace nvmebalance {

Snapshot read_machine(const Root& root, const JournalState& journal, const std::vector<std::string>& applications,
                      const Snapshot& previous, std::set<SettingId> blocked) {
  ReadOptions options{.held = journal.settings(),
                      .interfaces = journal.interfaces,
                      .blocked = std::move(blocked),
                      .applications = applications,
                      .irqbalance_pid = holder_of_our_bans(journal).value_or(previous.irqbalance.pid)};
  if (!previous.processors.online.empty()) options.earlier = previous.processors;
  Snapshot snapshot = read_snapshot(root, options);
  keep_banned_cpus(previous.irqbalance, snapshot);
  return snapshot;
}

Snapshot HostMachine::read(const Snapshot& previous, Time now) {
  std::vector<Error> warnings;
  if (!writer_) others_journal_ = read_journal(root_, warnings);
  cache_.before_reading();
  applications_outline_ = outline_applications();
  Snapshot snapshot =
      read_machine(root_, journal(), applications_, previous, writer_ ? writer_->blocked() : std::set<SettingId>{});
  cache_.after_reading(snapshot, journal(), now);
  snapshot.warnings.insert(snapshot.warnings.end(), warnings.begin(), warnings.end());
  return snapshot;
}

bool HostMachine::has_changed(Time now, bool check_moves, bool is_under_load) {
  return cache_.has_expired(now, is_under_load) || (check_moves && cache_.has_a_move_landed()) ||
         (writer_ && writer_->is_journal_lost()) || outline_applications() != applications_outline_;
}

std::string HostMachine::outline_applications() const {
  if (applications_.empty() && narrow_units(journal()).empty()) return {};
  return reading::outline_applications(root_, applications_, journal().settings());
}

Result<void> HostMachine::store(JournalState journal) {
  if (writer_) return writer_->adopt(std::move(journal));
  others_journal_ = std::move(journal);
  return {};
}

}  // namespace nvmebalance
