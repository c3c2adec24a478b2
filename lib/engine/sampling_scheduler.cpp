#include "engine/sampling_scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "plan/shares.hpp"
#include "plan/shift.hpp"

namespace nvmebalance {
namespace {

// A pass that an event brings forward would see little but noise.
constexpr Duration shortest_look{200};
constexpr Duration shortest_glance{40};
constexpr Duration longest_glance{100};
constexpr double requests_in_a_glance = 30;
// A glance sees neither handlers nor moves inside a node.
constexpr Duration longest_between_looks = std::chrono::seconds{28};

double rate_of(const Activity& activity) {
  double rate = 0;
  for (const auto& [name, controller] : activity.controllers) rate += total(controller.submitted);
  return rate;
}

}  // namespace

bool SamplingScheduler::sample(const Snapshot& snapshot, Time now) {
  if (attention_ == Attention::None) return false;
  if (is_looking() && looked_at_ && now - sample_began_at_ < shortest_look) {
    is_curious_ = true;
    return false;
  }

  Activity seen = observer_->sample(now);
  sample_began_at_ = now;
  latest_rate_ = rate_of(seen);
  is_curious_ = can_glance() && !curiosity_.is_spent(now) && load_has_shifted(activity_, seen, snapshot.processors);
  if (is_curious_) curiosity_.use(now);
  if (!is_looking()) return false;
  activity_ = std::move(seen);
  looked_at_ = now;
  return true;
}

void SamplingScheduler::go_on(const Snapshot& snapshot, Need need, bool must_look, Time now) {
  need_ = need;
  const bool stays_quiet = need == Need::Decisions && is_quiet() && rate_of(activity_) < least_busy_rate;
  const bool is_due = need != Need::Nothing && !stays_quiet && now - looked_at_.value_or(now) >= longest_between_looks;
  Attention next = Attention::None;
  if (must_look || is_due || (need == Need::Decisions && (is_curious_ || !can_glance()))) {
    next = Attention::All;
  } else if (need == Need::Decisions && (attention_ == Attention::None || is_quiet())) {
    next = Attention::Submitters;
  }
  const bool changes = std::exchange(attention_, next) != next;
  if (changes) sample_began_at_ = now;
  if (changes || next == Attention::Submitters) watch(snapshot, now);  // in case it failed to attach
}

Duration SamplingScheduler::pause(Duration interval) const {
  const Duration enough{std::llround(1000 * requests_in_a_glance / std::max(latest_rate_, least_busy_rate))};
  const Duration glance = std::min(std::clamp(enough, shortest_glance, longest_glance), interval / 10);
  if (attention_ == Attention::Submitters) return is_quiet() ? interval : glance;
  if (attention_ == Attention::None) return need_ == Need::Decisions ? interval - glance : interval;
  return can_glance() ? std::min(interval, close_interval) : interval;
}

}  // namespace nvmebalance
