#include "trial/placements.hpp"

#include <algorithm>
#include <thread>

#include "inputs.hpp"
#include "plan/feedback.hpp"
#include "report/report.hpp"

namespace nvmebalance {

Placements::Placements(const Root& root, Writer& writer, const Snapshot& found, const std::vector<Outcome>& outcomes)
    : root_{root}, writer_{writer}, snapshot_{found} {
  for (const auto& [change, status, error] : outcomes) {
    const auto held = writer.journal().held.find(change.setting);
    if (status != Outcome::Status::Written || held == writer.journal().held.end() ||
        change.setting.kind == SettingKind::IrqbalanceBan ||
        std::ranges::count(changes_, change.setting, &Change::setting) > 0) {
      continue;
    }
    Change& both = changes_.emplace_back(change);
    both.from = value_to_undo(found, change);
    both.to = held->second.written;
  }
}

Result<std::vector<Change>> Placements::way_to(Side side) {
  snapshot_ = read_machine(root_, writer_, snapshot_);
  if (auto stored = writer_.adopt(reconcile(writer_.journal(), snapshot_).journal); !stored) return failure(stored);

  std::vector<Change> way;
  for (Change change : changes_) {
    const auto present = snapshot_.settings.find(change.setting);
    if (present == snapshot_.settings.end() || !writer_.journal().held.contains(change.setting)) {
      return failure(change.path.value_or(change.controller), "it was reset or changed in the middle of the trial");
    }
    if (side == Side::Original) change.to = change.from;
    change.from = present->second.value;
    if (change.from != change.to) way.push_back(std::move(change));
  }
  if (side == Side::Original) std::ranges::reverse(way);
  return way;
}

Result<void> Placements::set(Side side) {
  constexpr int most_attempts = 10;
  for (int attempt = 1;; ++attempt) {
    // A write that freezes a queue returns late, and its setting cannot be read meanwhile.
    const Time deadline = Time::clock::now() + std::chrono::seconds{10};
    while (!writer_.blocked().empty() && Time::clock::now() < deadline) std::this_thread::sleep_for(Duration{20});
    const auto way = way_to(side);
    if (!way) return failure(way);
    const std::vector<Outcome> outcomes = writer_.apply(snapshot_, *way);
    const auto unwritten = std::ranges::find_if(
        outcomes, [](const Outcome& outcome) { return outcome.status != Outcome::Status::Written; });
    if (unwritten == outcomes.end()) return {};
    if (attempt == most_attempts) return failure("", describe(*unwritten));
    std::this_thread::sleep_for(Duration{100});
  }
}

}  // namespace nvmebalance
