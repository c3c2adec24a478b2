#include "engine/sampling_scheduler.hpp"

#include <algorithm>
#include <cmath>

#include "plan/shares.hpp"
#include "plan/shift.hpp"

namespace nvmebalance {
namespace {

// A pass that an event brings forward would see little but noise.
constexpr Duration shortest_full_sample{200};
constexpr Duration shortest_short_sample{40};
constexpr Duration longest_short_sample{100};
constexpr double requests_in_a_short_sample = 30;
// A short sample sees neither handlers nor moves inside a node.
constexpr Duration longest_between_full_samples = std::chrono::seconds{28};

double rate_of(const Activity& activity) {
  double rate = 0;
  for (const auto& [name, controller] : activity.controllers) rate += total(controller.submitted);
  return rate;
}

}  // namespace

void SamplingScheduler::watch(const Snapshot& snapshot, Time now) {
  if (attention_ == Attention::None && need_ == Need::Decisions) {
    observer_->pause(snapshot, now);
  } else {
    observer_->watch(snapshot, now, attention_);
  }
}

bool SamplingScheduler::sample(const Snapshot& snapshot, Time now) {
  if (attention_ == Attention::None) return false;
  if (is_sampling_fully() && sampled_at_ && now - sample_began_at_ < shortest_full_sample) {
    has_shifted_ = true;
    return false;
  }

  Activity seen = observer_->sample(now);
  sample_began_at_ = now;
  latest_rate_ = rate_of(seen);
  has_shifted_ =
      has_short_samples() && !shifts_.is_spent(now) && load_has_shifted(activity_, seen, snapshot.processors);
  if (has_shifted_) shifts_.use(now);
  if (!is_sampling_fully()) return false;
  activity_ = std::move(seen);
  sampled_at_ = now;
  return true;
}

void SamplingScheduler::schedule(const Snapshot& snapshot, Need need, bool needs_full_sample, Time now) {
  const bool need_changes = std::exchange(need_, need) != need;
  const bool stays_quiet = need == Need::Decisions && is_quiet() && rate_of(activity_) < least_busy_rate;
  const bool is_due =
      need != Need::Nothing && !stays_quiet && now - sampled_at_.value_or(now) >= longest_between_full_samples;
  Attention next = Attention::None;
  if (needs_full_sample || is_due || (need == Need::Decisions && (has_shifted_ || !has_short_samples()))) {
    next = Attention::All;
  } else if (need == Need::Decisions && (attention_ == Attention::None || is_quiet())) {
    next = Attention::Submitters;
  }
  const bool changes = std::exchange(attention_, next) != next;
  if (changes) sample_began_at_ = now;
  // A short sample is always asked for again, in case its program failed to attach.
  if (changes || need_changes || next == Attention::Submitters) watch(snapshot, now);
}

Duration SamplingScheduler::pause(Duration interval) const {
  const Duration enough{std::llround(1000 * requests_in_a_short_sample / std::max(latest_rate_, least_busy_rate))};
  const Duration short_sample =
      std::min(std::clamp(enough, shortest_short_sample, longest_short_sample), interval / 10);
  if (attention_ == Attention::Submitters) return is_quiet() ? interval : short_sample;
  if (attention_ == Attention::None) return need_ == Need::Decisions ? interval - short_sample : interval;
  return has_short_samples() ? std::min(interval, decision_interval) : interval;
}

}  // namespace nvmebalance
