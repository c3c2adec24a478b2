#include "service/balancer.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include "plan/module_gain.hpp"
#include "policy/warnings.hpp"
#include "report/harms.hpp"
#include "restoration.hpp"

namespace nvmebalance {
namespace {

constexpr std::size_t most_remembered_writes = 100;

}  // namespace

Balancer::Balancer(const DirectoryRoot& root, std::optional<Writer> writer, spdlog::logger& log)
    : root_{root}, log_{log}, events_{log}, conditions_{log}, machine_{root, std::move(writer)} {}

Result<void> Balancer::set_policy(const Policy& policy) {
  if (observer_ != policy.observer) {
    auto observer = make_observer(root_, policy.observer);
    if (!observer) return failure(observer);
    loop_.set_observer(std::move(*observer));
    observer_ = policy.observer;
  }
  loop_.engine().set_policy(policy);
  events_.forget();
  renew_promise();
  return {};
}

Result<void> Balancer::reload(const Policy& policy) {
  if (machine_.is_writable()) loop_.engine().read(last_pass_);  // so that a change that no pass has seen yet counts too
  if (auto set = set_policy(policy); !set) return set;
  if (machine_.is_writable()) loop_.engine().forget_yields();
  return {};
}

bool Balancer::pass(Time now) {
  ++counters_.passes;
  last_pass_ = now;
  const bool is_new_observer = !loop_.sampling().sampled_at();
  const bool was_sampling = loop_.sampling().is_sampling_fully();
  const EngineEvents events = loop_.pass(now);
  const Engine& engine = loop_.engine();

  if (is_new_observer) log_observer();
  if (events.has_read) {
    for (const Error& warning : engine.snapshot().warnings) events_.log_warning(warning);
    for (const Error& warning : policy_warnings(policy(), engine.snapshot())) events_.log_warning(warning);
    if (is_restore_promised(root_) != policy().restore_on_exit) renew_promise();
  }
  for (const Error& error : events.errors) events_.log_error(error);
  if (!machine_.is_writable()) {
    for (const Change& change : engine.plan().changes) events_.would_make(change);
  } else if (!policy().takeover) {
    for (const SettingId& setting : events.yielded) events_.yielded(setting, engine.snapshot());
  }
  record(events.outcomes, now);
  conditions_.tell(report(), events.has_planned, loop_.sampling().sampled_at(), now);
  if (events.has_planned) gravest_harm_ = report::gravest_harm_of(report(), report::Names::Hidden);

  // Reading and planning take more memory than their results, and the allocator would keep it.
  if (!loop_.sampling().is_sampling_fully() && (was_sampling || events.has_read)) ::malloc_trim(0);
  return events.has_read;
}

bool Balancer::finish() {
  if (!machine_.is_writable() || !policy().restore_on_exit) return true;
  Restoration done = restore_all(root_, loop_.engine());
  explain_restoration(done, loop_.engine().snapshot(), "the daemon is stopping");
  // Yields bind the next daemon too, but not those that this one was told to disregard.
  if (policy().takeover) loop_.engine().forget_yields();
  events_.forget();
  for (const SettingId& setting : done.yielded) log_.info(log_message(describe_yield(setting)));
  for (const Outcome& outcome : done.outcomes) events_.tell(outcome);
  if (done.error) log_.error(log_message(done.error->message()));
  return !done.error;
}

Report Balancer::report() const {
  const Engine& engine = loop_.engine();
  return {engine.snapshot(), loop_.sampling().activity(), engine.policy(), engine.plan()};
}

std::string Balancer::status_json(StatusQuestion question, Time now, WallTime wall_time) const {
  const Report seen = report();
  const Plan plan = with_module_advice(seen.plan, seen.snapshot, seen.activity, seen.policy, {.journal = journal()});
  return to_status_json({seen.snapshot, seen.activity, seen.policy, plan}, {journal(), writes_, now, wall_time},
                        question);
}

std::string Balancer::status() const {
  const Engine& engine = loop_.engine();
  if (!engine.failures().empty()) return "Cannot write: " + engine.failures().begin()->second.message();
  if (engine.snapshot().controllers.empty()) return "No NVMe controller";
  const std::string_view mode = !machine_.is_writable()          ? "; dry run"
                                : policy().mode == Mode::Observe ? "; only observing"
                                                                 : "";
  return fmt::format("Placement: {}; controllers: {}; settings held: {}; observer: {}{}{}",
                     name_of(engine.plan().verdict), engine.snapshot().controllers.size(), journal().held.size(),
                     name_of(loop_.sampling().source()), mode, gravest_harm_.empty() ? "" : ". " + gravest_harm_);
}

void Balancer::renew_promise() {
  if (!machine_.is_writable()) return;
  if (const auto noted = promise_restore(root_, policy().restore_on_exit); !noted) events_.log_error(noted.error());
}

void Balancer::log_observer() {
  const std::string& limitation = loop_.sampling().activity().limitation;
  log_.info(log_message(fmt::format("observer: {}{}", name_of(loop_.sampling().source()),
                                    limitation.empty() ? "" : " (" + limitation + ")")));
}

void Balancer::record(const std::vector<Outcome>& outcomes, Time now) {
  counters_.count(outcomes);
  for (const Outcome& outcome : outcomes) {
    events_.tell(outcome);
    conditions_.note_write(outcome, now);
    if (outcome.status != Outcome::Status::Stale) writes_.push_back({now, outcome});
    if (writes_.size() > most_remembered_writes) writes_.pop_front();
  }
}

}  // namespace nvmebalance
