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
// A load that doubles to this many requests a second may fill a CPU, which only a full sample shows.
constexpr double least_surge = 20'000;
// A short sample sees neither the handlers nor how busy the CPUs are.
constexpr Duration longest_between_full_samples = std::chrono::seconds{28};
// While the disks of a host without BPF are idle, the rest of its counters are read the more seldom, the more there
// are. Only they show passthrough commands, and the requests of a disk that keeps no statistics.
constexpr Duration unread_for_each_counter = std::chrono::seconds{1};
constexpr std::ptrdiff_t few_counters = 256;
constexpr Duration idle_disk_check = std::chrono::seconds{2};

bool is_busy(const ControllerActivity& controller) {
  double handled = 0;
  for (const auto& [id, queue] : controller.queues) handled += total(queue.handled);
  return std::max({total(controller.submitted), handled, controller.throughput.both().requests}) >= least_busy_rate;
}

bool has_load(const Activity& activity) {
  return std::ranges::any_of(activity.controllers, [](const auto& entry) { return is_busy(entry.second); });
}

// Whether the sample has neither a load nor traffic. All such samples lead to the same plan.
bool shows_nothing(const Activity& activity) {
  const auto has_traffic = [](const auto& nic) { return nic.second >= least_telling_traffic; };
  return !has_load(activity) && std::ranges::none_of(activity.nic_bytes, has_traffic);
}

double rate_of(const Activity& activity) {
  double rate = 0;
  for (const auto& [name, controller] : activity.controllers) rate += total(controller.submitted);
  return rate;
}

}  // namespace

bool SamplingScheduler::sample(const Snapshot& snapshot, Time now) {
  if (attention_ == Attention::None) return false;
  if (is_sampling_fully() && sampled_at_ && now - sample_began_at_ < shortest_full_sample) {
    has_shifted_ = true;
    return false;
  }

  Activity seen = observer_->sample(now);
  sample_began_at_ = now;
  bursts_.note(seen, now);
  bursts_.average_traffic(seen, now);
  latest_rate_ = rate_of(seen);
  has_load_ = has_load(seen);
  const bool has_surged = latest_rate_ >= std::max(least_surge, 2 * rate_of(activity_));
  has_shifted_ =
      has_bpf() && !shifts_.is_spent(now) && (has_surged || load_has_shifted(activity_, seen, snapshot.processors));
  if (has_shifted_) shifts_.use(now);
  if (!is_sampling_fully()) return false;
  bursts_.fill_pauses(seen, now);
  const bool is_news = is_awaited_ || !shows_nothing(seen) || !shows_nothing(activity_);
  activity_ = std::move(seen);
  sampled_at_ = now;
  return is_news;
}

void SamplingScheduler::schedule(const Snapshot& snapshot, Need need, bool needs_full_sample, Time now) {
  const bool need_changes = std::exchange(need_, need) != need;
  is_awaited_ = needs_full_sample;
  Attention next = Attention::None;
  if (needs_full_sample || is_full_sample_due(now)) {
    next = Attention::All;
  } else if (need == Need::Decisions && (attention_ == Attention::None || is_quiet() || !has_bpf())) {
    next = Attention::Submitters;
  }
  const bool changes = std::exchange(attention_, next) != next;
  if (changes) sample_began_at_ = now;
  // A short sample is always asked for again, in case its program failed to attach.
  if (!changes && !need_changes && next != Attention::Submitters) return;
  if (next == Attention::Submitters) {
    observer_->resume(snapshot, now);
  } else if (next == Attention::None && need == Need::Decisions) {
    observer_->pause(snapshot, now);
  } else {
    watch(snapshot, now);
  }
}

bool SamplingScheduler::is_full_sample_due(Time now) const {
  const Duration age = std::chrono::floor<Duration>(now - sampled_at_.value_or(now));
  if (need_ != Need::Decisions) return need_ == Need::Figures && age >= longest_between_full_samples;
  if (!has_bpf()) {
    const auto counters = static_cast<std::ptrdiff_t>(observer_->counters());
    return has_load_ || age >= unread_for_each_counter * (counters - few_counters);
  }
  const bool stays_quiet = is_quiet() && rate_of(activity_) < least_busy_rate;
  return has_shifted_ || (!stays_quiet && age >= longest_between_full_samples);
}

Duration SamplingScheduler::pause(Duration interval) const {
  const Duration enough{std::llround(1000 * requests_in_a_short_sample / std::max(latest_rate_, least_busy_rate))};
  const Duration short_sample =
      std::min(std::clamp(enough, shortest_short_sample, longest_short_sample), interval / 10);
  // Asking the disks costs more than asking BPF, and an idle host has no load to lose sight of.
  if (attention_ == Attention::Submitters && !has_bpf())
    return std::max(interval, std::min(2 * interval, idle_disk_check));
  if (attention_ == Attention::Submitters) return is_quiet() ? interval : short_sample;
  if (attention_ == Attention::None) return need_ == Need::Decisions ? interval - short_sample : interval;
  return has_bpf() ? std::min(interval, decision_interval) : interval;
}

}  // namespace nvmebalance
