#include "apply/writer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "history/bans.hpp"

namespace nvmebalance {
namespace {

using Status = Outcome::Status;

// Writes that may block are begun this many at a time, and waited for together; less long once one is stuck.
constexpr std::size_t writes_at_once = 16;
constexpr Duration write_patience{300};
constexpr Duration worn_write_patience{50};

bool hands_back(const Change& change) { return change.reason == Reason::HandBack; }

struct Target {
  std::string value;
  std::optional<std::string> instead;
};

// A new mask names online CPUs only. An original goes back as it was, if the kernel will still have it.
Target target_of(const Change& change, const Processors& processors) {
  const SettingKind kind = change.setting.kind;
  const bool needs_a_cpu = is_interrupt_affinity(kind) || kind == SettingKind::WorkqueueCpus;
  if (!needs_a_cpu && kind != SettingKind::Rps && kind != SettingKind::Xps) return {change.to};
  CpuSet usable = CpuSet::list_or_empty(change.to) & processors.online;
  if (!hands_back(change)) return {usable.list()};
  if (usable.empty() && needs_a_cpu) usable = processors.online - processors.isolated;
  return {change.to, usable.list()};
}

void conclude(Outcome& outcome, const WriteError& write_error) {
  outcome.status = write_error.status;
  outcome.error = write_error.error;
}

}  // namespace

Writer::Writer(const DirectoryRoot& root, std::shared_ptr<SystemCalls> system, JournalStore store, JournalState journal)
    : root_{&root}, system_{std::move(system)}, store_{std::move(store)}, journal_{std::move(journal)} {}

Result<Writer> Writer::open(const DirectoryRoot& root, std::vector<Error>& warnings,
                            std::shared_ptr<SystemCalls> system) {
  auto store = JournalStore::lock(root, *system);
  if (!store) return failure(store);
  auto journal = store->load(root, warnings);
  if (!journal) return failure(journal);
  return Writer{root, std::move(system), std::move(*store), std::move(*journal)};
}

Result<void> Writer::adopt(JournalState journal) {
  if (journal == journal_) {
    save_results();
    return {};
  }
  journal_ = std::move(journal);
  return store_.save(journal_);
}

std::set<SettingId> Writer::blocked() {
  std::set<SettingId> ids;
  for (auto entry = stuck_.begin(); entry != stuck_.end();) {
    if (await(entry->second, Time{})) {
      finished_.push_back(std::move(entry->second.outcome));
      entry = stuck_.erase(entry);
      save_results();
    } else {
      ids.insert(entry++->first);
    }
  }
  return ids;
}

std::vector<Outcome> Writer::finished() { return std::exchange(finished_, {}); }

std::vector<Outcome> Writer::apply(const Snapshot& snapshot, std::span<const Change> changes) {
  std::vector<Job> jobs;
  std::set<SettingId> seen;
  for (const Change& change : changes) {
    Job& job = jobs.emplace_back(Job{.outcome = {change}});
    if (!seen.insert(change.setting).second) {
      conclude(job.outcome, {Status::Stale, {change.path.value_or(""), "it is changed twice in one plan"}});
    } else if (const auto admitted = admit(snapshot, change); !admitted) {
      conclude(job.outcome, admitted.error());
    } else {
      intend(snapshot, job);
    }
  }

  // One journal write covers them all. Handing back goes ahead without: it can lose no original.
  if (const auto saved = store_.save(journal_); !saved) {
    Error error = saved.error();
    error.cause += ", and nothing is changed that could not be undone";
    for (Job& job : jobs) {
      if (job.lever && !hands_back(job.outcome.change)) abandon(job, {Status::Failed, error});
    }
  }
  run(snapshot, jobs);

  const std::set<IrqId> bans = bans_in_force(snapshot, journal_);
  std::vector<Outcome> outcomes;
  for (Job& job : jobs) {
    const SettingId& id = outcomes.emplace_back(job.outcome).change.setting;
    if (const auto held = journal_.held.find(id);
        held != journal_.held.end() && job.outcome.status == Status::Written) {
      held->second.exposed = irqbalance_may_move(id, snapshot, bans);
    }
    if (job.background) stuck_.emplace(id, std::move(job));
  }
  save_results();
  return outcomes;
}

Attempt<void> Writer::admit(const Snapshot& snapshot, const Change& change) const {
  const SettingId& id = change.setting;
  const auto no = [&](Status status, const char* cause) {
    return write_error(status, {change.path.value_or(id.device), cause});
  };
  if (stuck_.contains(id)) return no(Status::Blocked, "an earlier write has not returned yet");
  if (!snapshot.settings.contains(id))
    return no(hands_back(change) ? Status::Busy : Status::Stale, "it cannot be read just now");
  const Controller* controller = snapshot.controller_of(id);
  if (controller != nullptr && !controller->is_live()) return no(Status::Busy, "its controller is not live");
  if (hands_back(change)) return journal_.held.contains(id) ? Attempt<void>{} : no(Status::Stale, "it is not ours");
  if (journal_.refused.contains(id)) return no(Status::Refused, "the kernel has refused it before");
  const bool may_be_empty = change.to.empty() && !is_interrupt_affinity(id.kind);
  if (!may_be_empty && target_of(change, snapshot.processors).value.empty())
    return no(Status::Stale, "no online CPU is named");
  return {};
}

void Writer::intend(const Snapshot& snapshot, Job& job) {
  const Change& change = job.outcome.change;
  const Setting& setting = snapshot.settings.at(change.setting);
  const auto [entry, is_new] = journal_.held.try_emplace(
      change.setting,
      JournalEntry{.original = change.from, .written = change.from, .incarnation = setting.incarnation});
  JournalEntry& holding = entry->second;
  if (!is_new) job.before = holding;
  holding.intended = target_of(change, snapshot.processors).value;
  holding.reason = name_of(change.reason);
  // The ban that goes with it may yet fail.
  holding.exposed = irqbalance_may_move(change.setting, snapshot, {});
  job.lever.emplace(*root_, *system_, change.setting.kind, setting);
}

void Writer::run(const Snapshot& snapshot, std::span<Job> jobs) {
  std::vector<Job*> running;
  Duration patience = write_patience;
  const auto await_running = [&] {
    const Time deadline = Time::clock::now() + patience;
    for (Job* job : std::exchange(running, {})) {
      if (!await(*job, deadline)) patience = worn_write_patience;
    }
  };
  for (Job& job : jobs) {
    if (!job.lever) continue;
    if (!job.lever->may_block() || running.size() == writes_at_once) await_running();
    start(snapshot, job);
    if (job.background) running.push_back(&job);
  }
  await_running();
}

void Writer::start(const Snapshot& snapshot, Job& job) {
  Lever& lever = *job.lever;
  const Target target = target_of(job.outcome.change, snapshot.processors);
  job.alters_value = job.outcome.change.from != target.value && job.outcome.change.from != target.instead;
  auto done = lever.prepare(job.outcome.change.from, target.value, target.instead);
  if (done && lever.may_block()) {
    auto background = BackgroundWrite::start(lever.file(), [&] { return lever.write_file(); });
    if (background) {
      job.background = std::move(*background);
      conclude(job.outcome, {Status::Blocked, {lever.name(), "the write has not returned yet"}});
      return;
    }
    done = write_error(Status::Busy, background.error());
  }
  if (done) done = lever.write();
  done ? read_back(job) : abandon(job, done.error());
}

bool Writer::await(Job& job, Time deadline) {
  const auto error = job.background->wait_until(deadline);
  if (!error) return false;
  job.background.reset();
  if (*error == ECHILD) {
    // It may or may not have written. The intent stays in the ledger, for the next review to settle.
    conclude(job.outcome, {Status::Failed, {job.lever->name(), "the process that was writing it died"}});
    job.lever.reset();
    return true;
  }
  const auto done = job.lever->judge(*error);
  done ? read_back(job) : abandon(job, done.error());
  return true;
}

void Writer::read_back(Job& job) {
  const Change& change = job.outcome.change;
  const bool is_ban_list = change.setting.kind == SettingKind::IrqbalanceBan;
  const auto present = job.lever->read();
  const std::string name = job.lever->name();
  job.lever.reset();
  job.outcome.status = Status::Written;
  job.outcome.error.reset();

  const auto held = journal_.held.find(change.setting);
  if (held == journal_.held.end()) return;  // its device went while the write was stuck
  const bool ignored = present && (is_ban_list ? *present != change.to : *present == change.from && job.alters_value);
  const WriteError mismatch{Status::Failed,
                            {name, fmt::format("it reads {} after the write", quote(present.value_or("")))}};
  if (is_ban_list) {
    // irqbalance takes commands in order, so the next answer that it gives will settle the intent.
    if (!present) return conclude(job.outcome, {Status::Busy, {name, "it has not confirmed the new list yet"}});
    if (ignored) conclude(job.outcome, mismatch);
    if (const auto ours = reconcile_bans(held->second, *present)) {
      held->second = *ours;
    } else {
      journal_.held.erase(held);
    }
  } else if (ignored) {
    abandon(job, mismatch);
  } else if (hands_back(change)) {
    journal_.held.erase(held);
    if (change.setting.kind == SettingKind::IoCpu) {
      conclude(job.outcome, {Status::Failed,
                             {name,
                              "the old CPU is set again, but the choice cannot be handed back to the "
                              "kernel: that takes a disconnect and a new connect"}});
    }
  } else {
    journal_.yielded.erase(change.setting);
    if (!present) return;  // the next review settles the intent
    held->second.written = *present;
    held->second.intended.reset();
  }
}

void Writer::abandon(Job& job, const WriteError& write_error) {
  const SettingId& id = job.outcome.change.setting;
  job.lever.reset();
  conclude(job.outcome, write_error);
  if (job.before && journal_.held.contains(id)) {
    journal_.held[id] = *job.before;
  } else {
    journal_.held.erase(id);
  }
  if (write_error.status != Status::Refused) return;
  journal_.refused.insert(id);
  if (hands_back(job.outcome.change)) job.outcome.status = Status::Failed;
}

// If this fails, the journal still has the intents, from which a review arrives at the same ledger.
void Writer::save_results() { std::ignore = store_.save(journal_); }

}  // namespace nvmebalance
