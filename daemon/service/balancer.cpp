#include "service/balancer.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "history/bans.hpp"
#include "inputs.hpp"
#include "observe/observer.hpp"
#include "plan/feedback.hpp"
#include "restoration.hpp"

namespace nvmebalance {
namespace {

// However long the interval, a new drive gets the few quick passes that it takes to place it.
constexpr Duration hurried_interval = std::chrono::seconds{1};
constexpr Duration hurry_length = std::chrono::seconds{5};
// Where no decision hangs on the load, a pass only looks out for irqbalance, and waking is most of its cost.
constexpr Duration resting_interval = std::chrono::seconds{4};
constexpr Duration attention_span = std::chrono::seconds{3};
constexpr Duration oldest_fresh_report{1500};
constexpr std::size_t most_remembered_writes = 100;
// A runtime that reserves CPUs restarts irqbalance to tell it so, often several times.
constexpr Duration longest_irqbalance_restart = std::chrono::seconds{30};

CpuSet usable_cpus(const Processors& processors) {
  return processors.online - processors.isolated - processors.reserved;
}

}  // namespace

Balancer::Balancer(const DirectoryRoot& root, std::optional<Writer> writer, Log& log)
    : root_{root}, writer_{std::move(writer)}, log_{log}, events_{log}, cache_{root} {}

Result<void> Balancer::set_policy(const Policy& policy) {
  if (!sampling_ || policy.observer != policy_.observer) {
    auto observer = make_observer(root_, policy.observer);
    if (!observer) return failure(observer);
    sampling_.emplace(std::move(*observer));
    history_.pacing.note_wanted({}, {});  // its first sample is blind, and what that calls for has not lasted
  }
  if (policy != policy_) history_.guard = {};  // its verdicts were on another policy's moves
  policy_ = policy;
  cache_.note_event();
  events_.forget();
  if (writer_) {
    if (const auto noted = promise_restore(root_, policy.restore_on_exit); !noted) events_.complain(noted.error());
  }
  return {};
}

Result<void> Balancer::reload(const Policy& policy) {
  if (auto set = set_policy(policy); !set) return set;
  if (writer_) {
    // Reviewed first, so that it makes no difference whether a pass had seen the other value yet.
    const Snapshot snapshot = read_machine(root_, *writer_, snapshot_);
    JournalState journal = reconcile(writer_->journal(), snapshot, disturbances_).journal;
    journal.yielded.clear();
    adopt(std::move(journal));
  }
  return {};
}

bool Balancer::notice(const MachineEvent& event, Time now) {
  // Containers make and drop interfaces all day, which matters only to a controller that uses the network.
  const auto is_networked = [](const Controller& controller) { return controller.connection.has_value(); };
  if (event.network_only && std::ranges::none_of(snapshot_.controllers, is_networked)) return false;

  if (event.overflow) note_missed_events();
  if (event.hotplugged) disturbances_.hotplugged.insert(*event.hotplugged);
  for (const Controller& controller : snapshot_.controllers) {
    if (controller.name == event.connected) disturbances_.reset.insert(controller.key);
  }
  cache_.note_event();
  hurry_until_ = now + hurry_length;
  return true;
}

bool Balancer::attend(Time now) {
  hurry_until_ = std::max(hurry_until_, now + attention_span);
  return !sampling_->is_looking();
}

bool Balancer::is_report_fresh(Time now) const {
  return sampling_->looked_at() > now - oldest_fresh_report &&
         (sampling_->activity().seconds > 0 || sampling_->source() == ActivitySource::None);
}

void Balancer::pass(Time now) {
  ++counters_.passes;
  if (!sampling_->looked_at()) hurry_until_ = now + hurry_length;
  const bool is_sampled = sample(now);
  if (writer_) {
    static_cast<void>(writer_->blocked());  // collects the writes that have returned
    take(writer_->finished(), now);
  }

  const bool is_read = cache_.has_expired(now) || (is_sampled && cache_.has_a_move_landed());
  if (is_read) read(now);
  const bool may_fall_due = writer_ && policy_.mode == Mode::Enforce && !plan_.withheld.empty();
  if (is_read || is_sampled || may_fall_due) decide(is_read, is_sampled, now);
  events_.tell(plan_.advice, now);

  const bool was_looking = sampling_->is_looking();
  sampling_->go_on(snapshot_, need(), is_hurried(now) || needs_samples(history_, plan_, now), now);
  // Reading and planning take more memory than their results, and the allocator would keep it.
  if (!sampling_->is_looking() && (was_looking || is_read)) ::malloc_trim(0);
}

void Balancer::decide(bool is_read, bool is_sampled, Time now) {
  const Activity& activity = sampling_->activity();
  plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  if (writer_ && !plan_.changes.empty() && !is_read) {
    read(now);
    plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  }
  const std::set<SettingId> wanted = plan_.wanted();
  history_.pacing.note_wanted(plan_.debouncing, now);
  std::erase_if(failures_, [&](const auto& failed) { return !wanted.contains(failed.first); });
  if (is_sampled && policy_.guard) learn_from_sample(history_, snapshot_, activity, plan_, now);

  if (!writer_) {
    for (const Change& change : plan_.changes) events_.would_make(change);
  } else if (!plan_.changes.empty()) {
    take(writer_->apply(snapshot_, plan_.changes), now);
    read(now);
    plan_ = make_plan(snapshot_, activity, policy_, history_, now);
    history_.pacing.note_wanted(plan_.debouncing, now);
  }
}

bool Balancer::is_hurried(Time now) const { return now < hurry_until_ || cache_.is_settling(now); }

SamplingScheduler::Need Balancer::need() const {
  if (plan_.depends_on_load) return SamplingScheduler::Need::Decisions;
  return policy_.metrics == Policy::Metrics{} ? SamplingScheduler::Need::Nothing : SamplingScheduler::Need::Figures;
}

bool Balancer::finish() {
  if (!writer_ || !policy_.restore_on_exit) return true;
  const Restoration done = restore_all(root_, *writer_, disturbances_);
  // Yields bind the next daemon too, but not those that this one was told to disregard.
  if (policy_.takeover) std::ignore = writer_->forget_yields();
  events_.forget();
  for (const SettingId& setting : done.yielded) log_.info(describe_yield(setting));
  for (const Outcome& outcome : done.outcomes) events_.tell(outcome);
  if (done.error) log_.error(done.error->message());
  return !done.error;
}

Duration Balancer::pause_after_pass(Time now) const {
  if (needs_samples(history_, plan_, now)) return std::min(policy_.interval, SamplingScheduler::close_interval);
  if (is_hurried(now)) return std::min(policy_.interval, hurried_interval);
  const bool rests = !plan_.depends_on_load && !sampling_->is_looking() && !cache_.is_spent() && failures_.empty();
  return rests ? std::max(policy_.interval, resting_interval) : sampling_->pause(policy_.interval);
}

std::string Balancer::status() const {
  if (!failures_.empty()) return "Cannot write: " + failures_.begin()->second.message();
  if (snapshot_.controllers.empty()) return "No NVMe controller";
  const std::string_view brake = !writer_ ? "; dry run" : policy_.mode == Mode::Observe ? "; only observing" : "";
  return fmt::format("Placement: {}; controllers: {}; settings held: {}; observer: {}{}", name_of(plan_.verdict),
                     snapshot_.controllers.size(), history_.journal.held.size(), name_of(sampling_->source()), brake);
}

void Balancer::read(Time now) {
  std::vector<Error> warnings;
  JournalState journal;
  age_bans(now);
  const CpuSet usable = usable_cpus(snapshot_.processors);
  cache_.note_reading();
  if (writer_) {
    snapshot_ = read_machine(root_, *writer_, snapshot_);
    journal = writer_->journal();
  } else {
    journal = read_journal(root_, warnings);
    snapshot_ = read_machine(root_, journal, snapshot_);
  }
  if (snapshot_.irqbalance.bans || snapshot_.irqbalance.unresponsive) {
    irqbalance_gone_since_.reset();
  } else if (!irqbalance_gone_since_) {
    irqbalance_gone_since_ = now;
  }
  if (usable_cpus(snapshot_.processors) != usable) history_.guard = {};  // it might undo onto a barred CPU
  sampling_->watch(snapshot_, now);
  for (const Error& warning : warnings) events_.warn(warning);
  for (const Error& warning : snapshot_.warnings) events_.warn(warning);

  note_resets();
  Reconciliation reconciled =
      reconcile(std::move(journal), snapshot_, std::exchange(disturbances_, {.is_complete = true}));
  note_resets();  // they count until the first review that finds the controller live
  if (writer_ && !policy_.takeover) {
    for (const SettingId& setting : reconciled.newly_yielded) events_.yielded(setting, snapshot_);
  }
  adopt(std::move(reconciled.journal));
  if (snapshot_.irqbalance.bans) history_.lingering_bans = split_bans(snapshot_, history_.journal).theirs;
  cache_.note_read(snapshot_, history_.journal, now);
}

void Balancer::note_resets() {
  for (const Controller& controller : snapshot_.controllers) {
    if (!controller.is_live()) disturbances_.reset.insert(controller.key);
  }
}

// Each reading takes them over from the last, unless irqbalance names them afresh.
void Balancer::age_bans(Time now) {
  if (irqbalance_gone_since_ && now - *irqbalance_gone_since_ >= longest_irqbalance_restart) {
    snapshot_.irqbalance.banned_cpus = {};
    history_.lingering_bans.clear();
  }
}

void Balancer::adopt(JournalState journal) {
  history_.journal = std::move(journal);
  if (!writer_) return;
  if (const auto stored = writer_->adopt(history_.journal); !stored) events_.complain(stored.error());
}

void Balancer::take(const std::vector<Outcome>& outcomes, Time now) {
  if (outcomes.empty()) return;
  cache_.note_event();
  attend(now);  // what was seen of the handlers no longer holds, and no glance would tell
  counters_.count(outcomes);
  std::set<SettingId> stale;
  for (const Outcome& outcome : outcomes) {
    events_.tell(outcome);
    learn_from(outcome, now);
    if (outcome.status == Outcome::Status::Stale) {
      stale.insert(outcome.change.setting);
    } else {
      writes_.push_back({now, outcome});
    }
    if (writes_.size() > most_remembered_writes) writes_.pop_front();
  }
  stale_ = std::move(stale);
}

void Balancer::learn_from(const Outcome& outcome, Time now) {
  using enum Outcome::Status;
  const SettingId& setting = outcome.change.setting;
  Pacing& pacing = history_.pacing;
  failures_.erase(setting);
  switch (outcome.status) {
    case Written: learn_from_write(history_, snapshot_, outcome.change, now); break;
    case NoFreeVector: pacing.note_no_free_vector(setting, CpuSet::list_or_empty(outcome.change.to), now); break;
    case Stale:  // once is a race, and twice in a row is a fault that would cost a reading at every pass
      if (stale_.contains(setting)) pacing.note_failed(setting, now);
      break;
    case Failed: failures_.emplace(setting, outcome.error.value_or(Error{})); [[fallthrough]];
    case Busy: pacing.note_failed(setting, now); break;
    case Refused:
    case Blocked: break;
  }
}

bool Balancer::sample(Time now) {
  const bool is_first = !sampling_->looked_at();
  const bool is_sampled = sampling_->sample(snapshot_, now);
  if (is_first) {
    const std::string& limitation = sampling_->activity().limitation;
    log_.info(
        fmt::format("observer: {}{}", name_of(sampling_->source()), limitation.empty() ? "" : " (" + limitation + ")"));
  }
  return is_sampled;
}

}  // namespace nvmebalance
