#pragma once

#include <memory>
#include <optional>

#include "base/allowance.hpp"
#include "engine/burst_memory.hpp"
#include "observe/observer.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {

// Runs the observer as little as will do. Between full samples it takes short ones, of the submitters alone and for a
// tenth of the time or less, to learn whether the last full sample still holds. Without BPF, a short sample tells only
// whether an idle host still is.
class SamplingScheduler {
 public:
  enum class Need { Nothing, Figures, Decisions };

  // Samples for a decision come this fast.
  static constexpr Duration decision_interval{500};

  explicit SamplingScheduler(std::unique_ptr<Observer> observer) : observer_{std::move(observer)} {}

  // Call with each new snapshot.
  void watch(const Snapshot& snapshot, Time now) { observer_->watch(snapshot, now, attention_); }
  // At the start of a pass. Returns whether `activity` has news to plan on.
  bool sample(const Snapshot& snapshot, Time now);
  // At its end: decides what to watch until the next.
  void schedule(const Snapshot& snapshot, Need need, bool needs_full_sample, Time now);
  [[nodiscard]] Duration pause(Duration interval) const;
  [[nodiscard]] std::optional<Activity> sample_cpus(const Snapshot& snapshot, Time now) {
    return observer_->sample_cpus(snapshot, now);
  }

  [[nodiscard]] ActivitySource source() const { return observer_->source(); }
  // The last full sample, with the pauses of bursty loads filled in, and when it ended.
  [[nodiscard]] const Activity& activity() const { return activity_; }
  [[nodiscard]] std::optional<Time> sampled_at() const { return sampled_at_; }
  [[nodiscard]] bool is_sampling_fully() const { return attention_ == Attention::All; }

 private:
  [[nodiscard]] bool is_full_sample_due(Time now) const;
  [[nodiscard]] bool has_bpf() const { return source() == ActivitySource::Bpf; }
  // Without requests an attached program costs nothing, and attaching it again would.
  [[nodiscard]] bool is_quiet() const { return latest_rate_ < least_busy_rate; }

  std::unique_ptr<Observer> observer_;
  Activity activity_;
  BurstMemory bursts_;
  Attention attention_ = Attention::All;
  Need need_ = Need::Decisions;
  bool has_shifted_ = false;  // the latest sample was unlike the last full one
  bool has_load_ = false;     // by the latest sample of either length
  bool is_awaited_ = true;    // a decision or a caller waits for the full sample that is being taken
  double latest_rate_ = 0;    // of all controllers, by the latest sample of either length
  std::optional<Time> sampled_at_;
  Time sample_began_at_;
  Allowance shifts_{40, std::chrono::seconds{10}};  // limits the full samples of a load that never holds still
};

}  // namespace nvmebalance
