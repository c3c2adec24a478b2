#include "engine/one_shot.hpp"

#include <algorithm>
#include <map>
#include <thread>

namespace nvmebalance {
namespace {

constexpr int most_passes = 16;
constexpr Duration pause_when_busy{100};
constexpr Duration pause_for_irqbalance{250};
// The engine's time stands still, so a write that has failed is not tried again.
constexpr Time frozen{};

bool is_held_back_by_irqbalance(Engine& engine, const Activity& activity) {
  if (!engine.snapshot().irqbalance.unresponsive) return false;
  Snapshot answering = engine.snapshot();
  answering.irqbalance.unresponsive = false;
  return make_plan(answering, activity, engine.policy(), engine.history()).changes !=
         engine.replan(activity, frozen).changes;
}

// A write's late result takes the place of its Blocked outcome. Returns whether any was turned away for now.
bool take_outcomes(Engine& engine, OneShot& done) {
  EngineEvents events = engine.take_events();
  if (!events.errors.empty()) done.error = events.errors.back();
  bool is_busy = false;
  for (Outcome& outcome : events.outcomes) {
    is_busy |= outcome.status == Outcome::Status::Busy;
    const auto blocked = std::ranges::find_if(done.outcomes, [&](const Outcome& earlier) {
      return earlier.status == Outcome::Status::Blocked && earlier.change.setting == outcome.change.setting;
    });
    (blocked == done.outcomes.end() ? done.outcomes.emplace_back() : *blocked) = std::move(outcome);
  }
  return is_busy;
}

// The error of the first setting whose latest write did not happen.
std::optional<Error> first_unwritten(const std::vector<Outcome>& outcomes) {
  using enum Outcome::Status;
  std::map<SettingId, const Outcome*> latest;
  for (const Outcome& outcome : outcomes) latest[outcome.change.setting] = &outcome;
  for (const auto& [setting, outcome] : latest) {
    if (outcome->status != Written && outcome->status != Refused && outcome->status != Stale) return outcome->error;
  }
  return std::nullopt;
}

}  // namespace

Result<OneShot> place_once(Engine& engine, const Activity& activity, Duration patience) {
  // Observing the load took seconds, in which a controller may have stopped being live.
  const Time give_up_at = Time::clock::now() + patience;
  for (engine.read(frozen); is_held_back_by_irqbalance(engine, activity); engine.read(frozen)) {
    if (Time::clock::now() >= give_up_at) {
      return failure("irqbalance",
                     "it does not answer on its socket, so nothing was changed: any vector may be one that you have "
                     "banned. Try again, or restart it");
    }
    std::this_thread::sleep_for(pause_for_irqbalance);
  }

  OneShot done{.snapshot = engine.snapshot(), .plan = engine.replan(activity, frozen)};
  const Time deadline = Time::clock::now() + longest_write;
  for (int pass = 0; pass < most_passes && !engine.plan().changes.empty(); ++pass) {
    engine.write(engine.plan().changes, frozen);
    engine.collect_writes(frozen, deadline);
    if (take_outcomes(engine, done)) std::this_thread::sleep_for(pause_when_busy);
    engine.read(frozen);
    engine.replan(activity, frozen);
  }
  take_outcomes(engine, done);

  if (const auto& left = engine.plan().changes; !left.empty()) {
    done.error = {left.front().where(), "the machine keeps changing, so this is still to do"};
  }
  if (const auto error = first_unwritten(done.outcomes)) done.error = error;
  return done;
}

}  // namespace nvmebalance
