#include "observe/observer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "observe/bpf_probes.hpp"
#include "observe/busy_disks.hpp"
#include "observe/cpu_load.hpp"
#include "observe/disk_meters.hpp"
#include "observe/interrupt_counts.hpp"
#include "observe/obstacles.hpp"
#include "observe/perf_counters.hpp"
#include "observe/traffic.hpp"
#include "observe/unit_meters.hpp"

namespace nvmebalance {
namespace {

// A source that saw nothing of a controller whose disks were busy is blind to it, and must not call it idle.
void mark_unseen_loads(Activity& activity) {
  std::vector<std::string_view> unseen;
  for (auto& [name, controller] : activity.controllers) {
    const bool saw_nothing =
        controller.submitted.empty() && (controller.source != ActivitySource::Interrupts || controller.queues.empty());
    const bool is_busy = controller.throughput.both().requests >= least_busy_rate;
    if (controller.source == ActivitySource::None || !saw_nothing || !is_busy) continue;
    controller = {.throughput = controller.throughput};
    unseen.push_back(name);
  }
  if (unseen.empty()) return;
  activity.add_limitation(
      fmt::format("the disks of {} count requests that the observer does not see", fmt::join(unseen, ", ")));
}

bool has_vector(const Queue& queue) { return queue.vector.has_value(); }

class BlindObserver final : public Observer {
 public:
  [[nodiscard]] ActivitySource source() const override { return ActivitySource::None; }
  void watch(const Snapshot& /*snapshot*/, Time /*now*/, Attention /*attention*/) override {}
  [[nodiscard]] Activity sample(Time /*now*/) override { return {}; }
};

// Submitters come from BPF or from perf, if from anywhere. Interrupt counts stand in for what those cannot see.
class HostObserver final : public Observer {
 public:
  explicit HostObserver(const Root& root)
      : root_{&root}, interrupts_{root}, traffic_{root}, disks_{root}, busy_disks_{root}, cpus_{root}, units_{root} {}

  void use(BpfProbes probes) { bpf_ = std::move(probes); }

  void use_counters(const std::optional<Error>& bpf_failure) {
    bpf_.reset();
    if (bpf_failure) limitations_.push_back(bpf_failure->message());
    auto perf = PerfCounters::open(*root_);
    if (perf) {
      perf_ = std::move(*perf);
      return;
    }
    if (is_refusal(perf.error().code) && ::geteuid() != 0) {
      limitations_ = {"only root can see which CPUs submit"};
    } else {
      limitations_.push_back(explain_perf_failure(*root_, perf.error()).message());
    }
  }

  [[nodiscard]] ActivitySource source() const override {
    if (bpf_) return ActivitySource::Bpf;
    return perf_ ? ActivitySource::Perf : ActivitySource::Interrupts;
  }

  void watch(const Snapshot& snapshot, Time now, Attention attention) override {
    const auto known = std::exchange(watched_since_, {});
    counters_ = 0;
    for (const auto& controller : snapshot.controllers) {
      if (controller.name.empty()) continue;
      const auto since = known.find(controller.name);
      watched_since_[controller.name] = since == known.end() ? now : since->second;
      counters_ += controller.disks.size() + std::ranges::count_if(controller.queues, has_vector);
    }
    traffic_.watch(snapshot, now);
    if (bpf_) note_attaching(bpf_->watch(snapshot, attention));
    watch_counters(snapshot, now, attention);
  }

  void pause(const Snapshot& snapshot, Time now) override {
    if (bpf_) bpf_->pause();
    if (attention_ != Attention::None) watch_counters(snapshot, now, Attention::None);
  }

  void resume(const Snapshot& snapshot, Time now) override {
    if (bpf_) note_attaching(bpf_->resume());
    if (attention_ != Attention::Submitters) watch_counters(snapshot, now, Attention::Submitters);
  }

  [[nodiscard]] std::size_t counters() const override { return counters_; }

  [[nodiscard]] Activity sample(Time now) override {
    Activity activity{.source = source()};
    if (attention_ != Attention::None) activity.seconds = seconds_between(std::exchange(since_, now), now);
    for (const auto& limitation : limitations_) activity.add_limitation(limitation);
    if (attention_ == Attention::Submitters) {
      take_short_sample(now, activity);
    } else {
      take_full_sample(now, activity);
    }
    return activity;
  }

  [[nodiscard]] std::optional<Activity> sample_cpus(const Snapshot& snapshot, Time now) override {
    constexpr Duration shortest{400};  // the kernel counts a CPU's time in ticks
    constexpr Duration longest{5000};
    if (now - cpus_checked_at_ < shortest) return std::nullopt;
    Activity activity;
    checked_cpus_.sample(activity);
    checked_units_.watch(snapshot, now);
    checked_units_.sample(now, activity);
    return now - std::exchange(cpus_checked_at_, now) <= longest ? std::optional{std::move(activity)} : std::nullopt;
  }

 private:
  void take_short_sample(Time now, Activity& activity) {
    if (bpf_) {
      bpf_->sample(activity);
      DiskStats stats{*root_};
      traffic_.sample_bytes(now, stats, activity);
    } else {
      busy_disks_.sample(now, activity);
    }
  }

  void take_full_sample(Time now, Activity& activity) {
    // A controller that has only just appeared is not known to be idle.
    for (const auto& [name, since] : watched_since_) {
      if (since < now) activity.controllers[name] = {};
    }
    if (bpf_) units_.sample(bpf_->sample(activity), activity);
    if (perf_) perf_->sample(now, activity);
    DiskStats stats{*root_};
    for (const auto& [name, throughput] : disks_.sample(now, stats)) {
      if (activity.controllers.contains(name)) activity.controllers[name].throughput = throughput;
    }
    interrupts_.sample(now, activity);
    mark_unseen_loads(activity);
    traffic_.sample_bytes(now, stats, activity);
    if (attention_ == Attention::All) cpus_.sample(activity);
    unit_meters_.sample(now, activity);
  }

  // Falls back on counters if BPF has never attached. Once it has, a failure means a passing lack of memory or
  // descriptors, and costs only this sample.
  void note_attaching(const Result<void>& attached) {
    if (!attached && !has_attached_) use_counters(attached.error());
    has_attached_ |= bpf_ && bpf_->sees_submitters();
  }

  void watch_counters(const Snapshot& snapshot, Time now, Attention attention) {
    if (std::exchange(attention_, attention) != attention) {
      since_ = now;
      if (attention == Attention::All) cpus_.restart();
    }
    if (attention == Attention::Submitters && !bpf_) busy_disks_.restart(disk_owners(snapshot), now);
    const Snapshot nothing;
    const Snapshot& counted = attention == Attention::All ? snapshot : nothing;
    if (perf_) perf_->watch(counted, now);
    interrupts_.watch(needs_interrupts() ? counted : nothing, now);
    disks_.watch(counted, now);
    unit_meters_.watch(counted, now);
  }

  [[nodiscard]] bool needs_interrupts() const { return !bpf_ || !bpf_->sees_interrupts(); }

  const Root* root_;
  std::optional<BpfProbes> bpf_;
  std::optional<PerfCounters> perf_;
  InterruptCounts interrupts_;
  Traffic traffic_;
  DiskMeters disks_;
  BusyDisks busy_disks_;
  CpuLoad cpus_;
  Units units_;
  UnitMeters unit_meters_{*root_};
  CpuLoad checked_cpus_{*root_};  // these three are for sample_cpus
  UnitMeters checked_units_{*root_};
  Time cpus_checked_at_;
  Attention attention_ = Attention::None;
  Time since_;
  bool has_attached_ = false;
  std::size_t counters_ = 0;
  std::vector<std::string> limitations_;
  std::map<std::string, Time> watched_since_;
};

}  // namespace

Result<std::unique_ptr<Observer>> make_observer(const Root& root, ObserverChoice choice) {
  if (choice == ObserverChoice::Off) return std::make_unique<BlindObserver>();
  auto observer = std::make_unique<HostObserver>(root);
  if (!root.is_live()) return observer;

  if (choice == ObserverChoice::Counters) {
    observer->use_counters(std::nullopt);
  } else if (auto probes = BpfProbes::load(root)) {
    observer->use(std::move(*probes));
  } else if (choice == ObserverChoice::Bpf) {
    return failure(probes);
  } else {
    observer->use_counters(probes.error());
  }
  return observer;
}

}  // namespace nvmebalance
