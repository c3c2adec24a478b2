#include "engine/restore.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <thread>

#include "apply/changes.hpp"

namespace nvmebalance {
namespace {

constexpr Duration longest_reset = std::chrono::seconds{10};
// A controller that has lost its target, a stuck disk or a NIC that is down may stay so for minutes, which is too long
// to hold up a shutdown.
constexpr Duration quick_reconnect = std::chrono::seconds{2};
constexpr Duration pause_between_rounds{250};
constexpr int rounds_for_a_race = 3;

// For how long, from the start, a hand-back that had this outcome is worth trying again.
Duration patience_for(const Outcome& outcome, const Snapshot& snapshot, bool is_live) {
  const SettingId& id = outcome.change.setting;
  if (outcome.status == Outcome::Status::Failed) return {};
  if (outcome.status == Outcome::Status::Blocked || kind_of(id.kind).undo == Undo::SharedList) return longest_write;
  if (!is_live) return {};
  const Controller* controller = snapshot.controller_of(id);
  const bool is_resetting = controller != nullptr && !controller->is_live() && !controller->is_over_fabric();
  return is_resetting || snapshot.settings.contains(id) ? longest_reset : quick_reconnect;
}

// Something else, such as a hotplug, may have put the original back already.
void drop_entries_in_place(Engine& engine) {
  JournalState journal = engine.machine().journal();
  const auto dropped = std::erase_if(journal.held, [](const auto& held) {
    const auto& [id, entry] = held;
    const Undo undo = kind_of(id.kind).undo;
    return entry.written == entry.original && !entry.intended && entry.effective.empty() && undo != Undo::Never &&
           undo != Undo::Reset;
  });
  if (dropped > 0) engine.store(std::move(journal));
}

}  // namespace

Restoration restore(Engine& engine, bool is_live) {
  const Time start = Time::clock::now();
  const auto held = [&]() -> const auto& { return engine.machine().journal().held; };
  Restoration done;
  std::map<SettingId, Outcome> latest;
  const auto take_events = [&] {
    EngineEvents events = engine.take_events();
    for (Outcome& outcome : events.outcomes) latest[outcome.change.setting] = std::move(outcome);
    done.yielded.insert(done.yielded.end(), events.yielded.begin(), events.yielded.end());
    if (!events.errors.empty()) done.error = events.errors.back();
  };

  for (int round = 1; !held().empty(); ++round) {
    engine.read(start);
    drop_entries_in_place(engine);
    engine.write(hand_backs(engine.machine().journal(), engine.snapshot()), start);
    take_events();
    const auto is_worth_waiting_for = [&](const auto& entry) {
      const Outcome& outcome = latest.at(entry.first);
      return (outcome.status == Outcome::Status::Stale && round < rounds_for_a_race) ||
             Time::clock::now() < start + patience_for(outcome, engine.snapshot(), is_live);
    };
    if (std::ranges::none_of(held(), is_worth_waiting_for)) break;
    std::this_thread::sleep_for(pause_between_rounds);
    engine.collect_writes(start);
    take_events();
  }
  // A reading can show the effect of a write just before its process reports.
  engine.collect_writes(start, Time::clock::now() + pause_between_rounds);
  take_events();

  for (auto& [setting, outcome] : latest) done.outcomes.push_back(std::move(outcome));
  if (!held().empty()) {
    const std::string others = held().size() > 1 ? fmt::format(" and {} more", held().size() - 1) : "";
    done.error = {.cause = fmt::format("the {}{} cannot be restored just now: run `nvmebalance restore` later",
                                       label_of(held().begin()->first), others)};
  }
  return done;
}

}  // namespace nvmebalance
