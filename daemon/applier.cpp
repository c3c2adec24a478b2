#include "applier.hpp"

#include <algorithm>
#include <thread>

#include "discover/irq/irqbalance.hpp"
#include "inputs.hpp"
#include "report/report.hpp"

namespace nvmebalance {
namespace {

constexpr int most_apply_rounds = 16;
constexpr Duration pause_when_busy{100};

}  // namespace

Result<void> Applier::await_irqbalance(Snapshot& snapshot, Duration patience) {
  const Time deadline = Time::clock::now() + patience;
  while (snapshot.irqbalance.unresponsive && is_held_back(snapshot)) {
    if (Time::clock::now() >= deadline) {
      return failure("irqbalance",
                     "it does not answer on its socket, so nothing was changed: any vector may be one that you have "
                     "banned. Try again, or restart it");
    }
    std::this_thread::sleep_for(irqbalance_pause);
    snapshot = read_machine(root_, writer_, snapshot);
  }
  return {};
}

bool Applier::is_held_back(Snapshot snapshot) {
  const Plan while_deaf = plan_for(snapshot);
  snapshot.irqbalance.unresponsive = false;
  return make_plan(snapshot, activity_, policy_, history_).changes != while_deaf.changes;
}

Plan Applier::settle(Snapshot snapshot) {
  const Time deadline = Time::clock::now() + irqbalance_patience;
  Plan first = plan_for(snapshot);
  std::vector<Change> changes = first.changes;
  for (int round = 0; round < most_apply_rounds && !changes.empty(); ++round) {
    write(snapshot, changes);
    snapshot = await_late_writes(std::move(snapshot), deadline);
    changes = plan_for(snapshot).changes;
  }
  if (!changes.empty()) error_ = {.cause = "the machine keeps changing; still to do: " + describe(changes.front())};
  return first;
}

// A write that blocks, or a ban that irqbalance has taken and not confirmed, has not failed yet.
Snapshot Applier::await_late_writes(Snapshot snapshot, Time deadline) {
  while (true) {
    snapshot = read_machine(root_, writer_, snapshot);
    for (Outcome& outcome : writer_.finished()) revise(std::move(outcome));

    bool is_open = false;
    for (const Outcome& outcome : outcomes_) {
      const Change& change = outcome.change;
      is_open |= outcome.status == Outcome::Status::Blocked;
      if (change.setting.kind != SettingKind::IrqbalanceBan || outcome.status != Outcome::Status::Busy) continue;
      is_open |= snapshot.irqbalance.unresponsive;
      if (snapshot.irqbalance.bans && snapshot.settings.at(change.setting).value == change.to) {
        revise({change, Outcome::Status::Written});
      }
    }
    if (!is_open || Time::clock::now() >= deadline) return snapshot;
    std::this_thread::sleep_for(irqbalance_pause);
  }
}

Plan Applier::plan_for(const Snapshot& snapshot) {
  history_.journal = reconcile(writer_.journal(), snapshot).journal;
  if (const auto stored = writer_.adopt(history_.journal); !stored) error_ = stored.error();
  return make_plan(snapshot, activity_, policy_, history_);
}

void Applier::write(const Snapshot& snapshot, const std::vector<Change>& changes) {
  bool busy = false;
  for (Outcome& outcome : writer_.apply(snapshot, changes)) {
    busy |= outcome.status == Outcome::Status::Busy;
    learn_from(outcomes_.emplace_back(std::move(outcome)));
  }
  if (busy) std::this_thread::sleep_for(pause_when_busy);
}

void Applier::revise(Outcome outcome) {
  const auto is_its = [&](const Outcome& earlier) { return earlier.change.setting == outcome.change.setting; };
  const auto latest = std::find_if(outcomes_.rbegin(), outcomes_.rend(), is_its);
  if (latest != outcomes_.rend()) learn_from(*latest = std::move(outcome));
}

// Time stands still in our History, so what is noted there holds to the end.
void Applier::learn_from(const Outcome& outcome) {
  using enum Outcome::Status;
  const SettingId& setting = outcome.change.setting;
  if (outcome.status == Written || outcome.status == Refused || outcome.status == Stale) {
    unwritten_.erase(setting);
  } else {
    unwritten_.insert_or_assign(setting, outcome.error.value_or(Error{}));
  }
  if (outcome.status == Failed || outcome.status == Blocked) history_.pacing.note_failed(setting, {});
  if (outcome.status == NoFreeVector) {
    history_.pacing.note_no_free_vector(setting, CpuSet::list_or_empty(outcome.change.to), {});
  }
}

}  // namespace nvmebalance
