#include "trial/placements.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "report/report.hpp"

namespace nvmebalance {

Placements::Placements(Engine& engine, const Snapshot& found, const std::vector<Outcome>& outcomes) : engine_{engine} {
  const JournalState& journal = engine.machine().journal();
  for (const auto& [change, status, error] : outcomes) {
    const auto held = journal.held.find(change.setting);
    if (status != Outcome::Status::Written || held == journal.held.end() ||
        kind_of(change.setting.kind).undo == Undo::SharedList ||
        std::ranges::count(changes_, change.setting, &Change::setting) > 0) {
      continue;
    }
    Change& both = changes_.emplace_back(change);
    both.from = value_to_undo(found, change);
    both.to = held->second.written;
  }
}

Result<std::vector<Change>> Placements::changes_to(const Value& value) {
  engine_.read({});
  if (const auto errors = engine_.take_events().errors; !errors.empty()) return tl::unexpected(errors.front());
  const Settings& settings = engine_.snapshot().settings;
  std::vector<Change> changes;
  for (Change change : changes_) {
    const auto present = settings.find(change.setting);
    if (present == settings.end() || !engine_.machine().journal().held.contains(change.setting)) {
      return failure(change.path.value_or(change.controller), "it was reset or changed in the middle of the trial");
    }
    change.to = value(change);
    change.from = present->second.value;
    if (change.from != change.to) changes.push_back(std::move(change));
  }
  return changes;
}

Result<void> Placements::set(Side side) {
  if (std::exchange(side_, side) == Side::Ours && side == Side::Original && !way_back_.empty()) {
    if (auto back = write([&](const Change& /*change*/) { return way_back_; }); !back) return back;
    std::this_thread::sleep_for(Duration{100});  // a sleeping task moves only as it wakes
  }
  return write(side == Side::Ours ? &Change::to : &Change::from);
}

Result<void> Placements::write(const Value& value) {
  constexpr int most_attempts = 10;
  for (int attempt = 1;; ++attempt) {
    const auto changes = changes_to(value);
    if (!changes) return failure(changes);
    engine_.write(*changes, {});
    const std::vector<Outcome> outcomes = engine_.take_events().outcomes;
    const auto unwritten = std::ranges::find_if(
        outcomes, [](const Outcome& outcome) { return outcome.status != Outcome::Status::Written; });
    if (unwritten == outcomes.end()) return {};
    if (attempt == most_attempts) return failure("", describe(*unwritten));
    // A write that freezes a queue returns late, and its setting cannot be read meanwhile.
    engine_.collect_writes({}, Time::clock::now() + longest_write);
    std::this_thread::sleep_for(Duration{100});
  }
}

}  // namespace nvmebalance
