#include "service/balancer.hpp"

#include <fmt/core.h>
#include <malloc.h>

#include <algorithm>

#include "history/bans.hpp"
#include "inputs.hpp"
#include "observe/observer.hpp"
#include "plan/lessons.hpp"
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
    : root_{root}, writer_{std::move(writer)}, log_{log}, narrator_{log}, freshness_{root} {}

Result<void> Balancer::set_policy(const Policy& policy) {
  if (!lookout_ || policy.observer != policy_.observer) {
    auto observer = make_observer(root_, policy.observer);
    if (!observer) return failure(observer);
    lookout_.emplace(std::move(*observer));
    history_.pacing.note_wanted({}, {});  // its first sample is blind, and what that calls for has not lasted
  }
  if (policy != policy_) history_.guard = {};  // its verdicts were on another policy's moves
  policy_ = policy;
  freshness_.note_event();
  narrator_.forget();
  if (writer_) {
    if (const auto noted = promise_restore(root_, policy.restore_on_exit); !noted) narrator_.complain(noted.error());
  }
  return {};
}

Result<void> Balancer::reload(const Policy& policy) {
  if (auto set = set_policy(policy); !set) return set;
  if (writer_) {
    // Reviewed first, so that it makes no difference whether a pass had seen the other value yet.
    const Snapshot snapshot = read_machine(root_, *writer_, snapshot_);
    Ledger ledger = review(writer_->ledger(), snapshot, disturbances_).ledger;
    ledger.yielded.clear();
    adopt(std::move(ledger));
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
  freshness_.note_event();
  hurry_until_ = now + hurry_length;
  return true;
}

bool Balancer::attend(Time now) {
  hurry_until_ = std::max(hurry_until_, now + attention_span);
  return !lookout_->is_looking();
}

bool Balancer::is_report_fresh(Time now) const {
  return lookout_->looked_at() > now - oldest_fresh_report &&
         (lookout_->activity().seconds > 0 || lookout_->source() == ActivitySource::None);
}

void Balancer::pass(Time now) {
  ++counters_.passes;
  if (!lookout_->looked_at()) hurry_until_ = now + hurry_length;
  const bool is_sampled = sample(now);
  if (writer_) {
    static_cast<void>(writer_->blocked());  // collects the writes that have returned
    take(writer_->finished(), now);
  }

  const bool is_read = freshness_.has_expired(now) || (is_sampled && freshness_.has_a_move_landed());
  if (is_read) read(now);
  const bool may_fall_due = writer_ && policy_.mode == Mode::Enforce && !plan_.withheld.empty();
  if (is_read || is_sampled || may_fall_due) decide(is_read, is_sampled, now);
  narrator_.tell(plan_.advice, now);

  const bool was_looking = lookout_->is_looking();
  lookout_->go_on(snapshot_, need(), is_hurried(now) || is_deliberating(history_, plan_, now), now);
  // Reading and planning take more memory than their results, and the allocator would keep it.
  if (!lookout_->is_looking() && (was_looking || is_read)) ::malloc_trim(0);
}

void Balancer::decide(bool is_read, bool is_sampled, Time now) {
  const Activity& activity = lookout_->activity();
  plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  if (writer_ && !plan_.changes.empty() && !is_read) {
    read(now);
    plan_ = make_plan(snapshot_, activity, policy_, history_, now);
  }
  const std::set<SettingId> wanted = plan_.wanted();
  history_.pacing.note_wanted(plan_.ripening, now);
  std::erase_if(failures_, [&](const auto& failed) { return !wanted.contains(failed.first); });
  if (is_sampled && policy_.guard) learn_from_sample(history_, snapshot_, activity, plan_, now);

  if (!writer_) {
    for (const Change& change : plan_.changes) narrator_.would_make(change);
  } else if (!plan_.changes.empty()) {
    take(writer_->apply(snapshot_, plan_.changes), now);
    read(now);
    plan_ = make_plan(snapshot_, activity, policy_, history_, now);
    history_.pacing.note_wanted(plan_.ripening, now);
  }
}

bool Balancer::is_hurried(Time now) const { return now < hurry_until_ || freshness_.is_settling(now); }

Lookout::Need Balancer::need() const {
  if (plan_.depends_on_load) return Lookout::Need::Decisions;
  return policy_.metrics == Policy::Metrics{} ? Lookout::Need::Nothing : Lookout::Need::Figures;
}

bool Balancer::finish() {
  if (!writer_ || !policy_.restore_on_exit) return true;
  const Restoration done = restore_all(root_, *writer_, disturbances_);
  // Yields bind the next daemon too, but not those that this one was told to disregard.
  if (policy_.takeover) std::ignore = writer_->forget_yields();
  narrator_.forget();
  for (const SettingId& setting : done.yielded) log_.info(describe_yield(setting));
  for (const Outcome& outcome : done.outcomes) narrator_.tell(outcome);
  if (done.error) log_.error(done.error->message());
  return !done.error;
}

Duration Balancer::pause_after_pass(Time now) const {
  if (is_deliberating(history_, plan_, now)) return std::min(policy_.interval, Lookout::close_interval);
  if (is_hurried(now)) return std::min(policy_.interval, hurried_interval);
  const bool rests = !plan_.depends_on_load && !lookout_->is_looking() && !freshness_.is_spent() && failures_.empty();
  return rests ? std::max(policy_.interval, resting_interval) : lookout_->pause(policy_.interval);
}

std::string Balancer::status() const {
  if (!failures_.empty()) return "Cannot write: " + failures_.begin()->second.message();
  if (snapshot_.controllers.empty()) return "No NVMe controller";
  const std::string_view brake = !writer_ ? "; dry run" : policy_.mode == Mode::Observe ? "; only observing" : "";
  return fmt::format("Placement: {}; controllers: {}; settings held: {}; observer: {}{}", name_of(plan_.verdict),
                     snapshot_.controllers.size(), history_.ledger.held.size(), name_of(lookout_->source()), brake);
}

void Balancer::read(Time now) {
  std::vector<Error> warnings;
  Ledger ledger;
  age_bans(now);
  const CpuSet usable = usable_cpus(snapshot_.processors);
  freshness_.note_reading();
  if (writer_) {
    snapshot_ = read_machine(root_, *writer_, snapshot_);
    ledger = writer_->ledger();
  } else {
    ledger = read_journal(root_, warnings);
    snapshot_ = read_machine(root_, ledger, snapshot_);
  }
  if (snapshot_.irqbalance.bans || snapshot_.irqbalance.deaf) {
    irqbalance_gone_since_.reset();
  } else if (!irqbalance_gone_since_) {
    irqbalance_gone_since_ = now;
  }
  if (usable_cpus(snapshot_.processors) != usable) history_.guard = {};  // it might undo onto a barred CPU
  lookout_->watch(snapshot_, now);
  for (const Error& warning : warnings) narrator_.warn(warning);
  for (const Error& warning : snapshot_.warnings) narrator_.warn(warning);

  note_resets();
  Review reviewed = review(std::move(ledger), snapshot_, std::exchange(disturbances_, {.is_complete = true}));
  note_resets();  // they count until the first review that finds the controller live
  if (writer_ && !policy_.takeover) {
    for (const SettingId& setting : reviewed.newly_yielded) narrator_.yielded(setting, snapshot_);
  }
  adopt(std::move(reviewed.ledger));
  if (snapshot_.irqbalance.bans) history_.lingering_bans = split_bans(snapshot_, history_.ledger).theirs;
  freshness_.note_read(snapshot_, history_.ledger, now);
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

void Balancer::adopt(Ledger ledger) {
  history_.ledger = std::move(ledger);
  if (!writer_) return;
  if (const auto stored = writer_->adopt(history_.ledger); !stored) narrator_.complain(stored.error());
}

void Balancer::take(const std::vector<Outcome>& outcomes, Time now) {
  if (outcomes.empty()) return;
  freshness_.note_event();
  attend(now);  // what was seen of the handlers no longer holds, and no glance would tell
  counters_.count(outcomes);
  std::set<SettingId> stale;
  for (const Outcome& outcome : outcomes) {
    narrator_.tell(outcome);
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
  const bool is_first = !lookout_->looked_at();
  const bool is_sampled = lookout_->sample(snapshot_, now);
  if (is_first) {
    const std::string& limitation = lookout_->activity().limitation;
    log_.info(
        fmt::format("observer: {}{}", name_of(lookout_->source()), limitation.empty() ? "" : " (" + limitation + ")"));
  }
  return is_sampled;
}

}  // namespace nvmebalance
