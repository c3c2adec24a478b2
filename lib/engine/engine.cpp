#include "engine/engine.hpp"

#include <algorithm>
#include <utility>

#include "history/bans.hpp"
#include "history/renames.hpp"
#include "plan/feedback.hpp"
#include "plan/units/shortage.hpp"

namespace nvmebalance {
namespace {

// A runtime that reserves CPUs restarts irqbalance to tell it so, often several times.
constexpr Duration longest_irqbalance_restart = std::chrono::seconds{30};

CpuSet usable_cpus(const Processors& processors) {
  return processors.online - processors.isolated - processors.reserved;
}

}  // namespace

Engine::Engine(Machine& machine, Pace pace, Policy policy)
    : machine_{machine},
      pace_{pace},
      policy_{std::move(policy)},
      history_{.pacing = pace == Pace::Continuous ? Pacing::patient() : Pacing{}} {
  machine_.watch_applications(policy_.applications);
}

void Engine::set_policy(const Policy& policy) {
  if (policy != policy_) history_.guard = {};  // its verdicts were on another policy's moves
  policy_ = policy;
  machine_.watch_applications(policy_.applications);
  must_read_ = true;
}

void Engine::forget_yields() {
  JournalState journal = machine_.journal();
  journal.yielded.clear();
  events_.yielded.clear();
  store(std::move(journal));
}

void Engine::note_cpu_load(const Activity& cpus) {
  std::set<std::string> units = units_short_of_cpu(history_.journal, cpus);
  must_read_ |= !std::ranges::includes(history_.short_of_cpu, units);
  history_.short_of_cpu = std::move(units);
}

void Engine::notice(const MachineEvent& event) {
  if (event.overflow) note_missed_events();
  if (event.hotplugged) disturbances_.hotplugged.insert(*event.hotplugged);
  for (const Controller& controller : snapshot_.controllers) {
    if (controller.name == event.connected) disturbances_.reset.insert(controller.key);
  }
  must_read_ = true;
}

void Engine::pass(const Activity& activity, bool is_new_sample, Time now) {
  collect_writes(now);
  const bool is_under_load =
      std::ranges::any_of(plan_.controllers, [](const ControllerPlan& one) { return !one.submitters.empty(); });
  const bool has_read = must_read_ || have_bans_lapsed(now) || machine_.has_changed(now, is_new_sample, is_under_load);
  if (has_read) read(now);
  const bool may_fall_due = machine_.is_writable() && policy_.mode == Mode::Enforce && !plan_.withheld.empty();
  if (has_read || is_new_sample || may_fall_due) decide(activity, has_read, is_new_sample, now);
}

void Engine::decide(const Activity& activity, bool has_read, bool is_new_sample, Time now) {
  const bool may_write = machine_.is_writable();
  events_.has_planned = true;
  plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  // Nothing is written on an old snapshot.
  if (may_write && !plan_.changes.empty() && !has_read) {
    read(now);
    plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  }
  history_.pacing.note_wanted(plan_.debouncing, now);
  std::erase_if(failures_, [wanted = plan_.wanted()](const auto& failed) { return !wanted.contains(failed.first); });
  if (is_new_sample) learn_from_sample(history_, snapshot_, activity, plan_, now);
  if (!policy_.guard) history_.guard = {};
  if (!may_write || plan_.changes.empty()) return;
  write(plan_.changes, now);
  read(now);
  replan(activity, now);
}

const Plan& Engine::replan(const Activity& activity, Time now) {
  plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  history_.pacing.note_wanted(plan_.debouncing, now);
  return plan_;
}

void Engine::read(Time now) {
  if (have_bans_lapsed(now)) {
    snapshot_.irqbalance.banned_cpus = {};
    history_.lingering_bans.clear();
  }
  const CpuSet usable = usable_cpus(snapshot_.processors);
  const CpuSet were_online = snapshot_.processors.online;
  const Snapshot before = std::exchange(snapshot_, machine_.read(snapshot_, now));
  for (const auto& [name, nic] : snapshot_.nics) {
    const auto known = before.nics.find(name);
    if (known != before.nics.end() && known->second.receive_queues.size() != nic.receive_queues.size()) {
      disturbances_.new_channels.insert(name);
    }
  }
  // The events of these CPUs may have been lost.
  if (!were_online.empty()) disturbances_.hotplugged |= snapshot_.processors.online - were_online;
  must_read_ = false;
  events_.has_read = true;
  if (usable_cpus(snapshot_.processors) != usable) history_.guard = {};  // it might undo onto a barred CPU

  note_resets();
  const Disturbances disturbances = std::exchange(disturbances_, {.is_complete = pace_ == Pace::Continuous});
  Reconciliation reconciled = reconcile(machine_.journal(), snapshot_, disturbances);
  note_resets();  // again for the next reading, which may be the first to find the controller live
  events_.yielded.insert(events_.yielded.end(), reconciled.newly_yielded.begin(), reconciled.newly_yielded.end());
  store(std::move(reconciled.journal));
  note_lapses(disturbances.hotplugged);
  track_irqbalance(now);
}

void Engine::write(std::span<const Change> changes, Time now) { learn_from(machine_.write(snapshot_, changes), now); }

void Engine::collect_writes(Time now, Time deadline) { learn_from(machine_.finished(deadline), now); }

void Engine::note_resets() {
  for (const Controller& controller : snapshot_.controllers) {
    if (!controller.is_live()) disturbances_.reset.insert(controller.key);
  }
}

void Engine::note_lapses(const CpuSet& hotplugged) {
  const bool has_come_back = hotplugged.intersects(snapshot_.processors.online);
  const std::set<SettingId> before = std::exchange(history_.lapsed, {});
  if (!has_come_back && before.empty()) return;
  for (const auto& [id, entry] : history_.journal.held) {
    if (kind_of(id.kind).on_hotplug != OnHotplug::Lapses || entry.written == entry.original) continue;
    if (has_come_back || before.contains(id)) history_.lapsed.insert(id);
  }
}

void Engine::track_irqbalance(Time now) {
  const Irqbalance& irqbalance = snapshot_.irqbalance;
  if (irqbalance.bans) history_.lingering_bans = split_bans(snapshot_, history_.journal).theirs;
  if (irqbalance.bans || irqbalance.unresponsive) {
    irqbalance_gone_since_.reset();
  } else if (!irqbalance_gone_since_) {
    irqbalance_gone_since_ = now;
  }
}

// The bans of an irqbalance that has gone are respected only for as long as a restart may take.
bool Engine::have_bans_lapsed(Time now) const {
  return irqbalance_gone_since_ && now - *irqbalance_gone_since_ >= longest_irqbalance_restart &&
         (!snapshot_.irqbalance.banned_cpus.empty() || !history_.lingering_bans.empty());
}

void Engine::store(JournalState journal) {
  note_interfaces(journal, snapshot_);
  history_.journal = journal;
  if (const auto stored = machine_.store(std::move(journal)); !stored) events_.errors.push_back(stored.error());
}

void Engine::learn_from(std::vector<Outcome> outcomes, Time now) {
  using enum Outcome::Status;
  if (outcomes.empty()) return;
  must_read_ = true;
  const bool backs_off = pace_ == Pace::Continuous;
  const std::set<SettingId> were_stale = std::exchange(stale_, {});
  Pacing& pacing = history_.pacing;
  for (Outcome& outcome : outcomes) {
    const SettingId& setting = outcome.change.setting;
    failures_.erase(setting);
    switch (outcome.status) {
      case Written: learn_from_write(history_, snapshot_, outcome.change, now); break;
      case NoFreeVector: pacing.note_no_free_vector(setting, CpuSet::list_or_empty(outcome.change.to), now); break;
      case Stale:  // once is a race, and twice in a row is a fault that would cost a reading at every pass
        stale_.insert(setting);
        if (backs_off && were_stale.contains(setting)) pacing.note_failed(setting, now);
        break;
      case Busy:
        if (backs_off) pacing.note_failed(setting, now);
        break;
      case Failed:
        failures_.emplace(setting, outcome.error.value_or(Error{}));
        pacing.note_failed(setting, now);
        break;
      case Refused:
      case Blocked: break;
    }
    events_.outcomes.push_back(std::move(outcome));
  }
}

}  // namespace nvmebalance
