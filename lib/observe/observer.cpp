#include "observe/observer.hpp"

#include <fmt/core.h>

#include "observe/bpf_probes.hpp"
#include "observe/disk_meters.hpp"
#include "observe/interrupt_counts.hpp"
#include "observe/perf_counters.hpp"
#include "observe/traffic.hpp"

namespace nvmebalance {
namespace {

class BlindObserver final : public Observer {
 public:
  [[nodiscard]] ActivitySource source() const override { return ActivitySource::None; }
  void watch(const Snapshot& /*snapshot*/, Time /*now*/, Attention /*attention*/) override {}
  [[nodiscard]] Activity sample(Time /*now*/) override { return {}; }
};

// Submitters come from BPF or from perf, if from anywhere. Interrupt counts stand in for what those cannot see.
class HostObserver final : public Observer {
 public:
  explicit HostObserver(const Root& root) : root_{&root}, interrupts_{root}, traffic_{root}, disks_{root} {}

  void use(BpfProbes probes) { bpf_ = std::move(probes); }

  void use_counters(const std::optional<Error>& bpf_failure) {
    bpf_.reset();
    if (bpf_failure) limitations_.push_back(bpf_failure->message());
    auto perf = PerfCounters::open(*root_);
    if (perf) {
      perf_ = std::move(*perf);
      return;
    }
    const auto& error = perf.error();
    const bool refused = error.code == std::errc::permission_denied || error.code == std::errc::operation_not_permitted;
    if (refused && ::geteuid() != 0) {
      limitations_ = {"only root can see which CPUs submit"};
    } else if (refused) {
      limitations_.push_back(fmt::format("{} (the drop-in {} lets the service use them)", error.message(),
                                         "/usr/share/nvmebalance/perf-counters.conf"));
    } else {
      limitations_.push_back(error.message());
    }
  }

  [[nodiscard]] ActivitySource source() const override {
    if (bpf_) return ActivitySource::Bpf;
    return perf_ ? ActivitySource::Perf : ActivitySource::Interrupts;
  }

  void watch(const Snapshot& snapshot, Time now, Attention attention) override {
    if (std::exchange(attention_, attention) != attention) since_ = now;
    const auto known = std::exchange(watched_since_, {});
    for (const auto& controller : snapshot.controllers) {
      if (controller.name.empty()) continue;
      const auto since = known.find(controller.name);
      watched_since_[controller.name] = since == known.end() ? now : since->second;
    }
    if (bpf_) {
      // Once it has worked, a failure is a passing want of memory or descriptors, and costs only this look.
      const auto attached = bpf_->watch(snapshot, attention);
      if (!attached && !has_attached_) use_counters(attached.error());
      has_attached_ |= attached && !watched_since_.empty();
    }
    const Snapshot nothing;
    const Snapshot& counted = attention == Attention::All ? snapshot : nothing;
    if (perf_) perf_->watch(counted, now);
    interrupts_.watch(needs_interrupts() ? counted : nothing, now);
    disks_.watch(counted, now);
    traffic_.watch(snapshot, now);
  }

  [[nodiscard]] Activity sample(Time now) override {
    Activity activity{.source = source()};
    if (attention_ != Attention::None) activity.seconds = seconds_between(std::exchange(since_, now), now);
    for (const auto& limitation : limitations_) activity.add_limitation(limitation);
    // One that has only just appeared is not known to be idle.
    for (const auto& [name, since] : watched_since_) {
      if (since < now) activity.controllers[name] = {};
    }
    if (bpf_) bpf_->sample(activity);
    if (perf_) perf_->sample(now, activity);
    interrupts_.sample(now, activity);
    traffic_.sample_bytes(now, activity);
    if (attention_ == Attention::All) traffic_.sample_cpus(activity);
    for (const auto& [name, throughput] : disks_.sample(now)) {
      if (activity.controllers.contains(name)) activity.controllers[name].throughput = throughput;
    }
    return activity;
  }

 private:
  [[nodiscard]] bool needs_interrupts() const { return !bpf_ || !bpf_->sees_handlers(); }

  const Root* root_;
  std::optional<BpfProbes> bpf_;
  std::optional<PerfCounters> perf_;
  InterruptCounts interrupts_;
  Traffic traffic_;
  DiskMeters disks_;
  Attention attention_ = Attention::None;
  Time since_;
  bool has_attached_ = false;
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
  } else if (auto probes = BpfProbes::load()) {
    observer->use(std::move(*probes));
  } else if (choice == ObserverChoice::Bpf) {
    return failure(probes);
  } else {
    observer->use_counters(probes.error());
  }
  return observer;
}

}  // namespace nvmebalance
