#include "engine/control_loop.hpp"

#include <algorithm>

#include "plan/feedback.hpp"
#include "plan/units/shortage.hpp"

namespace nvmebalance {
namespace {

// However long the interval, a new drive gets the few quick passes that it takes to place it.
constexpr Duration hurried_interval = std::chrono::seconds{1};
constexpr Duration hurry_length = std::chrono::seconds{5};
// Where no decision depends on the load, a pass only checks on irqbalance, and waking is most of its cost.
constexpr Duration idle_interval = std::chrono::seconds{4};
// How long full samples go on after a write or a call for the status.
constexpr Duration attention_span = std::chrono::seconds{3};
constexpr Duration oldest_fresh_sample{1500};
// Whoever asks for the status gets a reading of the machine that is no older.
constexpr Duration oldest_fresh_reading = std::chrono::seconds{30};

// A narrow unit that runs short of CPU must have all CPUs again within three seconds, whatever the interval.
constexpr Duration narrow_unit_interval = std::chrono::seconds{1};
// A service that has just started takes a few seconds to settle, and its load may not stand out from the others'.
constexpr Duration start_of_a_unit = std::chrono::seconds{10};

// Each with its incarnation, since a restart can be over between two readings.
std::set<std::pair<std::string, std::uint64_t>> running_applications(const Snapshot& snapshot) {
  std::set<std::pair<std::string, std::uint64_t>> runs;
  for (const auto& [name, unit] : snapshot.applications.units) {
    if (unit.is_running()) runs.emplace(name, snapshot.settings.at(unit.cpus).incarnation);
  }
  return runs;
}

// Whether the interface carries NVMe, or we have changed it. It may have gone for now, as its driver is reloaded.
bool is_ours(const std::string& interface, const Snapshot& snapshot, const History& history) {
  const auto is_routed_over_it = [&](const Controller& controller) {
    return controller.connection && controller.connection->interface == interface;
  };
  const auto is_its = [&](const auto& held) { return held.first.device == interface; };
  return snapshot.nics.contains(interface) || std::ranges::any_of(snapshot.controllers, is_routed_over_it) ||
         std::ranges::any_of(history.journal.held, is_its);
}

}  // namespace

void ControlLoop::set_observer(std::unique_ptr<Observer> observer) {
  sampling_.emplace(std::move(observer));
  engine_.restart_debouncing();  // its first sample is empty
}

bool ControlLoop::notice(const MachineEvent& event, Time now) {
  const auto is_in_use = [&](const std::string& name) { return is_ours(name, engine_.snapshot(), engine_.history()); };
  if (!event.interfaces.empty() && std::ranges::none_of(event.interfaces, is_in_use)) return false;
  engine_.notice(event);
  hurry_until_ = now + hurry_length;
  return true;
}

bool ControlLoop::attend(Time now) {
  hurry_until_ = std::max(hurry_until_, now + attention_span);
  const bool must_read = now - read_at_ >= oldest_fresh_reading;
  if (must_read) engine_.notice({});
  return must_read || !sampling_->is_sampling_fully();
}

EngineEvents ControlLoop::pass(Time now) {
  if (!sampling_->sampled_at()) hurry_until_ = now + hurry_length;
  const bool is_new_sample = sampling_->sample(engine_.snapshot(), now);
  if (has_narrow_unit()) {
    if (const auto cpus = sampling_->sample_cpus(engine_.snapshot(), now)) engine_.note_cpu_load(*cpus);
  }
  const auto were_running = running_applications(engine_.snapshot());
  engine_.pass(sampling_->activity(), is_new_sample, now);

  EngineEvents events = engine_.take_events();
  if (events.has_read) {
    read_at_ = now;
    sampling_->watch(engine_.snapshot(), now);
    if (!std::ranges::includes(were_running, running_applications(engine_.snapshot()))) {
      hurry_until_ = now + start_of_a_unit;
    }
  }
  // A write moves the handlers, which a short sample does not see.
  if (!events.outcomes.empty()) attend(now);
  sampling_->schedule(engine_.snapshot(), need(), is_hurried(now) || is_deciding(now), now);
  return events;
}

Duration ControlLoop::pause_after_pass(Time now) const {
  const Duration interval =
      has_narrow_unit() ? std::min(engine_.policy().interval, narrow_unit_interval) : engine_.policy().interval;
  if (is_deciding(now)) return std::min(interval, SamplingScheduler::decision_interval);
  if (is_hurried(now)) return std::min(interval, hurried_interval);
  const bool is_idle = !engine_.plan().depends_on_load && !sampling_->is_sampling_fully() &&
                       !engine_.machine().needs_polling() && engine_.failures().empty();
  return is_idle ? std::max(interval, idle_interval) : sampling_->pause(interval);
}

bool ControlLoop::is_sample_fresh(Time now) const {
  return now - read_at_ < oldest_fresh_reading && sampling_->sampled_at() > now - oldest_fresh_sample &&
         (sampling_->activity().seconds > 0 || sampling_->source() == ActivitySource::None);
}

bool ControlLoop::has_narrow_unit() const { return !narrow_units(engine_.history().journal).empty(); }

bool ControlLoop::is_deciding(Time now) const { return needs_samples(engine_.history(), engine_.plan(), now); }

SamplingScheduler::Need ControlLoop::need() const {
  using enum SamplingScheduler::Need;
  if (engine_.plan().depends_on_load) return Decisions;
  return engine_.policy().metrics == Policy::Metrics{} ? Nothing : Figures;
}

}  // namespace nvmebalance
