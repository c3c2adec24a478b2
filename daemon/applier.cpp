#include "applier.hpp"

#include <thread>

#include "inputs.hpp"
#include "machine/irqbalance.hpp"
#include "machine/queue_grant.hpp"
#include "report/report.hpp"

namespace nvmebalance {
namespace {

constexpr int most_apply_rounds = 16;
constexpr Duration pause_when_busy{100};

}  // namespace

Result<void> Applier::await_irqbalance(Snapshot& snapshot, Duration patience) {
  const Time deadline = Time::clock::now() + patience;
  while (snapshot.irqbalance.deaf && is_held_back(snapshot)) {
    if (Time::clock::now() >= deadline) {
      return failure("irqbalance",
                     "it does not answer on its socket, so nothing was changed: any vector may be one that you have "
                     "banned. Try again, or restart it");
    }
    std::this_thread::sleep_for(irqbalance_pause);
    snapshot = read_machine(root_, writer_, snapshot);
    read_queue_grants(root_, snapshot);
  }
  return {};
}

bool Applier::is_held_back(Snapshot snapshot) {
  const Plan while_deaf = plan_for(snapshot);
  snapshot.irqbalance.deaf = false;
  return make_plan(snapshot, activity_, policy_, history_).changes != while_deaf.changes;
}

Plan Applier::settle(Snapshot snapshot) {
  Plan first = plan_for(snapshot);
  std::vector<Change> changes = first.changes;
  for (int round = 0; round < most_apply_rounds && !changes.empty(); ++round) {
    write(snapshot, changes);
    snapshot = read_machine(root_, writer_, snapshot);
    changes = plan_for(snapshot).changes;
  }
  if (!changes.empty()) error_ = {.cause = "the machine keeps changing; still to do: " + describe(changes.front())};
  return first;
}

Plan Applier::plan_for(const Snapshot& snapshot) {
  history_.ledger = review(writer_.ledger(), snapshot).ledger;
  if (const auto stored = writer_.adopt(history_.ledger); !stored) error_ = stored.error();
  return make_plan(snapshot, activity_, policy_, history_);
}

// Time stands still in our History, so what is noted there holds to the end.
void Applier::write(const Snapshot& snapshot, const std::vector<Change>& changes) {
  using enum Outcome::Status;
  bool busy = false;
  for (Outcome& outcome : writer_.apply(snapshot, changes)) {
    const SettingId& setting = outcome.change.setting;
    if (outcome.status == Written || outcome.status == Refused || outcome.status == Stale) {
      unwritten_.erase(setting);
    } else {
      unwritten_.insert_or_assign(setting, outcome.error.value_or(Error{}));
    }
    if (outcome.status == Failed || outcome.status == Blocked) history_.pacing.note_failed(setting, {});
    if (outcome.status == NoFreeVector) {
      history_.pacing.note_no_free_vector(CpuSet::list_or_empty(outcome.change.to), {});
    }
    busy |= outcome.status == Busy;
    outcomes_.push_back(std::move(outcome));
  }
  if (busy) std::this_thread::sleep_for(pause_when_busy);
}

}  // namespace nvmebalance
