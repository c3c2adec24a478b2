#include "apply/writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>
#include <tuple>
#include <utility>

#include "apply/changes.hpp"
#include "base/text.hpp"
#include "history/bans.hpp"
#include "history/presence.hpp"
#include "history/renames.hpp"
#include "history/shared_list.hpp"

namespace nvmebalance {
namespace {

using Status = Outcome::Status;

// Writes that may block are begun this many at a time, and waited for together; less long once one is stuck.
constexpr std::size_t writes_at_once = 16;
constexpr Duration write_deadline{300};
constexpr Duration deadline_after_stuck_write{50};
// How long the kernel gets to act on a value. It needs one interrupt, so an idle queue never does.
constexpr Duration effect_deadline{1000};

// The snapshot may be seconds old, and a write to a controller that has since lost its target can wait for minutes.
bool is_live_now(const Root& root, const Controller* controller) {
  if (controller == nullptr || controller->state.empty()) return true;
  return root.trimmed_text(controller->path + "/state", "live") == "live";
}

void conclude(Outcome& outcome, const WriteError& error) {
  outcome.status = error.status;
  outcome.error = error.error;
}

WriteError had_no_effect(const Change& change, const std::string& present) {
  return {Status::Failed, {change.where(), fmt::format("it reads {} after the write", quote(present))}};
}

// Adds an error to a hand-back that was written, if the machine is still not as we found it.
void note_incomplete_hand_back(Outcome& outcome, const std::optional<std::string>& present) {
  const Change& change = outcome.change;
  const Kind kind = kind_of(change.setting.kind);
  if (kind.cpus == CpuRule::ExactlyOne && present == change.from && change.from != change.to) {
    outcome.error = {change.where(), fmt::format("CPU {} is offline, so it stays on CPU {}", change.to, change.from)};
  }
  if (kind.undo != Undo::Never) return;
  conclude(outcome, {Status::Failed,
                     {change.where(),
                      "the old value is set again, but the choice cannot be handed back to the kernel for as long as "
                      "the device exists"}});
}

}  // namespace

Writer::Writer(const DirectoryRoot& root, std::shared_ptr<SystemCalls> system, JournalStore store, JournalState journal)
    : root_{&root}, system_{std::move(system)}, store_{std::move(store)}, journal_{std::move(journal)} {}

Result<Writer> Writer::open(const DirectoryRoot& root, std::vector<Error>& warnings,
                            std::shared_ptr<SystemCalls> system) {
  auto store = JournalStore::lock(root, *system);
  if (!store) return failure(store);
  auto journal = store->load(warnings);
  if (!journal) return failure(journal);
  return Writer{root, std::move(system), std::move(*store), std::move(*journal)};
}

Result<void> Writer::adopt(JournalState journal) {
  const bool is_new = journal != journal_ || store_.is_lost();
  for (const auto& [id, entry] : journal_.held) {
    if (is_new && !journal.held.contains(id)) driver_of(id.kind).let_go(*root_, id);
  }
  journal_ = std::move(journal);
  const auto saved = store_.save(journal_);
  return is_new ? saved : Result<void>{};
}

std::vector<Outcome> Writer::apply(const Snapshot& snapshot, std::span<const Change> changes) {
  std::vector<Job> jobs;
  jobs.reserve(changes.size());
  for (const Change& change : changes) jobs.push_back({.outcome = {change}, .ends_entry = change.is_hand_back()});
  narrow_before_hand_back(snapshot, jobs);
  carry_out(snapshot, jobs);

  std::vector<Outcome> outcomes;
  outcomes.reserve(jobs.size());
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    jobs[index].outcome.change = changes[index];
    outcomes.push_back(jobs[index].outcome);
    if (jobs[index].pending) stuck_.emplace(changes[index].setting, std::move(jobs[index]));
  }
  return outcomes;
}

std::vector<Outcome> Writer::finished(Time deadline) {
  std::vector<Outcome> outcomes;
  for (auto stuck = stuck_.begin(); stuck != stuck_.end();) {
    const bool has_ended = await(stuck->second, deadline);
    if (has_ended) outcomes.push_back(std::move(stuck->second.outcome));
    stuck = has_ended ? stuck_.erase(stuck) : std::next(stuck);
  }
  if (!outcomes.empty()) std::ignore = store_.save(journal_);
  return outcomes;
}

std::set<SettingId> Writer::blocked() const {
  std::set<SettingId> ids;
  for (const auto& [id, job] : stuck_) ids.insert(id);
  return ids;
}

Target Writer::target_of(const SettingId& id, const Snapshot& snapshot) const {
  return {*root_, *system_, id.kind, snapshot.settings.at(id), id.item};
}

// Given its wide original, the kernel would leave the work where we put it. So each hand-back first narrows the
// setting to where the work was, and waits for it to get there.
void Writer::narrow_before_hand_back(const Snapshot& snapshot, std::vector<Job>& jobs) {
  std::vector<Job> steps;
  std::vector<Job*> hand_back_of;  // by step
  for (Job& job : jobs) {
    const Change& change = job.outcome.change;
    const auto held = journal_.held.find(change.setting);
    if (!job.ends_entry || held == journal_.held.end() || held->second.effective.empty()) continue;
    if (!snapshot.processors.online.covers(CpuSet::list_or_empty(held->second.effective))) continue;
    steps.push_back({.outcome = {change}});
    steps.back().outcome.change.to = held->second.effective;
    hand_back_of.push_back(&job);
  }
  if (steps.empty()) return;
  carry_out(snapshot, steps);

  const Time deadline = Time::clock::now() + effect_deadline;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Outcome& step = steps[index].outcome;
    if (step.status != Status::Written) continue;
    const Target target = target_of(step.change.setting, snapshot);
    const Driver& driver = driver_of(target.kind);
    while (driver.effective(target) != step.change.to && Time::clock::now() < deadline)
      std::this_thread::sleep_for(Duration{5});
    Outcome& outcome = hand_back_of[index]->outcome;
    outcome.change.from = step.change.to;
    if (const std::string at = driver.effective(target); at != step.change.to) {
      outcome.error = {driver.name(target.setting),
                       fmt::format("it was idle, so it may stay on CPU {}, and not return to {}", at, step.change.to)};
    }
  }
}

void Writer::carry_out(const Snapshot& snapshot, std::span<Job> jobs) {
  const Exposure before{snapshot, journal_};
  std::set<SettingId> seen;
  for (Job& job : jobs) {
    const Change& change = job.outcome.change;
    if (!seen.insert(change.setting).second) {
      conclude(job.outcome, {Status::Stale, {change.path.value_or(""), "it is changed twice in one plan"}});
    } else if (const auto admitted = admit(snapshot, change); !admitted) {
      conclude(job.outcome, admitted.error());
    } else {
      intend(snapshot, job);
      journal_.held.at(change.setting).exposed = before.is_exposed(change.setting);
    }
  }
  // One journal write covers them all. Handing back goes ahead without: it can lose no original.
  note_interfaces(journal_, snapshot);
  if (const auto saved = store_.save(journal_); !saved) {
    Error error = saved.error();
    error.cause += ", and nothing is changed that could not be undone";
    for (Job& job : jobs) {
      if (job.request && !job.outcome.change.is_hand_back()) record_failure(job, {Status::Failed, error});
    }
  }

  run(snapshot, jobs);

  const Exposure after{snapshot, journal_};
  for (const Job& job : jobs) {
    const auto held = journal_.held.find(job.outcome.change.setting);
    if (held != journal_.held.end() && job.outcome.status == Status::Written)
      held->second.exposed = after.is_exposed(held->first);
  }
  // If this fails, the file still has the intents, from which reconcile() arrives at the same state.
  note_interfaces(journal_, snapshot);
  std::ignore = store_.save(journal_);
}

Attempt<void> Writer::admit(const Snapshot& snapshot, const Change& change) const {
  const SettingId& id = change.setting;
  const auto no = [&](Status status, const char* cause) { return write_error(status, {change.where(), cause}); };
  if (stuck_.contains(id)) return no(Status::Blocked, "an earlier write has not returned yet");
  const auto held = journal_.held.find(id);
  if (presence_of(id, held == journal_.held.end() ? 0 : held->second.incarnation, snapshot) != Presence::Present) {
    return no(change.is_hand_back() ? Status::Busy : Status::Stale, "it cannot be read just now");
  }
  if (held != journal_.held.end() && held->second.intended && PendingWrite::is_under_way(*root_, id)) {
    return no(Status::Busy, "a write by an earlier nvmebalance has not returned yet");
  }
  if (change.is_hand_back()) return held != journal_.held.end() ? Attempt<void>{} : no(Status::Stale, "it is not ours");
  if (journal_.refused.contains(id)) return no(Status::Refused, "the kernel has refused it before");
  const bool may_be_empty = change.to.empty() && kind_of(id.kind).cpus != CpuRule::AtLeastOne;
  if (!may_be_empty && values_for(change, snapshot.processors).front().empty())
    return no(Status::Stale, "no online CPU is named");
  return {};
}

void Writer::intend(const Snapshot& snapshot, Job& job) {
  const Change& change = job.outcome.change;
  const Target target = target_of(change.setting, snapshot);
  const auto [held, is_new] = journal_.held.try_emplace(
      change.setting,
      JournalEntry{.original = change.from, .written = change.from, .incarnation = target.setting.incarnation});
  JournalEntry& entry = held->second;
  if (!is_new) {
    job.before = entry;
  } else if (const std::string effective = driver_of(target.kind).effective(target);
             effective != change.from && CpuSet::list_or_empty(change.from).covers(CpuSet::list_or_empty(effective))) {
    entry.effective = effective;
  }
  job.request = {change.from, values_for(change, snapshot.processors)};
  entry.intended = job.request->values.front();
  entry.reason = name_of(change.reason);
}

void Writer::run(const Snapshot& snapshot, std::span<Job> jobs) {
  std::vector<Job*> order;
  for (Job& job : jobs) {
    if (job.request) order.push_back(&job);
  }
  const auto phase_of = [](const Job* job) { return write_order(job->outcome.change); };
  std::ranges::stable_sort(order, {}, phase_of);

  std::vector<Job*> running;
  Duration wait = write_deadline;
  const auto await_running = [&] {
    const Time deadline = Time::clock::now() + wait;
    for (Job* job : std::exchange(running, {})) {
      if (!await(*job, deadline)) wait = deadline_after_stuck_write;
    }
  };
  for (Job* job : order) {
    if (running.size() == writes_at_once || (!running.empty() && phase_of(running.back()) != phase_of(job)))
      await_running();
    if (const auto ready = check_prerequisites(job->outcome.change, jobs); ready) {
      start(snapshot, *job);
    } else {
      record_failure(*job, ready.error());
    }
    if (job->pending) running.push_back(job);
  }
  await_running();
}

// A change waits for those that it needs. A hand-back goes the other way round, and waits only for writes that are
// still under way: one that has failed must not keep a second original from its place.
Attempt<void> Writer::check_prerequisites(const Change& change, std::span<const Job> jobs) const {
  const auto stands_in_the_way = [&](const Job& job) {
    const Outcome& other = job.outcome;
    if (other.change.is_hand_back() != change.is_hand_back() || other.status == Status::Written) return false;
    if (!change.is_hand_back()) return needs(change.setting, other.change.setting);
    return other.status == Status::Blocked && needs(other.change.setting, change.setting);
  };
  const auto wait_for = [&](const Job& job) {
    return write_error(Status::Busy,
                       {change.where(), fmt::format("it waits for the {}", name_of(job.outcome.change.setting.kind))});
  };
  if (const auto job = std::ranges::find_if(jobs, stands_in_the_way); job != jobs.end()) return wait_for(*job);
  for (const auto& [id, job] : stuck_) {
    if (stands_in_the_way(job)) return wait_for(job);
  }
  return {};
}

void Writer::start(const Snapshot& snapshot, Job& job) {
  const SettingId& id = job.outcome.change.setting;
  const Target target = target_of(id, snapshot);
  const Driver& driver = driver_of(id.kind);
  if (!is_live_now(*root_, snapshot.controller_of(id))) {
    return record_failure(job, {Status::Busy, {driver.name(target.setting), "its controller is not live"}});
  }
  if (!kind_of(id.kind).may_block) {
    record(job, driver.change(target, *job.request));
    if (target.setting.restarts_queue) std::this_thread::sleep_for(queue_restart_time);
    return;
  }
  auto pending = PendingWrite::start(id, target, *job.request);
  if (!pending) return record_failure(job, {Status::Busy, pending.error()});
  job.pending = std::move(*pending);
  conclude(job.outcome, {Status::Blocked, {driver.name(target.setting), "the write has not returned yet"}});
}

bool Writer::await(Job& job, Time deadline) {
  const auto result = job.pending->wait_until(deadline);
  if (!result) return false;
  job.pending.reset();
  job.outcome.error.reset();
  record(job, *result);
  return true;
}

void Writer::record(Job& job, const WriteResult& result) {
  const Change& change = job.outcome.change;
  if (!result) {
    if (result.error().status == Status::Refused && change.is_hand_back()) {
      return record_failure(job, {Status::Failed, result.error().error});
    }
    return record_failure(job, result.error());
  }
  const std::optional<std::string>& present = *result;
  const bool is_shared_list = kind_of(change.setting.kind).undo == Undo::SharedList;
  if (!is_shared_list && present == job.request->from && std::ranges::count(job.request->values, *present) == 0) {
    return record_failure(job, had_no_effect(change, *present));
  }
  job.request.reset();
  job.outcome.status = Status::Written;

  const auto held = journal_.held.find(change.setting);
  if (held == journal_.held.end()) return;  // its device went while the write was stuck
  if (is_shared_list && present) {
    if (*present != change.to) conclude(job.outcome, had_no_effect(change, *present));
    if (const auto ours = reconcile_list(held->second, *present)) {
      held->second = *ours;
    } else {
      journal_.held.erase(held);
    }
  } else if (job.ends_entry) {
    journal_.held.erase(held);
    note_incomplete_hand_back(job.outcome, present);
  } else {
    journal_.yielded.erase(change.setting);
    if (!present) return;  // the next reading settles the intent
    held->second.written = *present;
    held->second.intended.reset();
  }
}

void Writer::record_failure(Job& job, const WriteError& error) {
  job.request.reset();
  conclude(job.outcome, error);
  const auto held = journal_.held.find(job.outcome.change.setting);
  if (held == journal_.held.end() || error.may_have_landed) return;
  if (error.status == Status::Refused) journal_.refused[held->first] = held->second.incarnation;
  if (job.before) {
    held->second = *job.before;
  } else {
    journal_.held.erase(held);
  }
}

}  // namespace nvmebalance
