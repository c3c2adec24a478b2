#pragma once

#include <memory>

#include "engine/control_loop.hpp"
#include "engine/restore.hpp"
#include "observe/meter.hpp"
#include "simulation/simulated_machine.hpp"
#include "simulation/workload.hpp"

namespace nvmebalance {

struct Statistics {
  unsigned writes = 0;
  unsigned escapes = 0;  // those of them that took a vector off a CPU that another drive's vector was on
  unsigned harmful_moves = 0, harmful_undone = 0, harmless_moves = 0, harmless_undone = 0;  // of drives' vectors
  double seconds = 0, seconds_in_full_samples = 0, seconds_in_short_samples = 0;
  double seconds_that_could_gain = 0, seconds_gaining = 0;  // summed over the controllers
};

// Runs the daemon's control loop on a simulated machine, clock and load.
class Simulator {
 public:
  Simulator(const FakeHost& host, unsigned seed, Statistics& statistics)
      : machine_{host}, dice_{seed}, statistics_{statistics} {
    for (const Controller& controller : machine_.state().controllers)
      devices_.push_back({&controller, {machine_.state().processors, dice_}});
    loop_.set_observer(std::make_unique<SimulatedObserver>(*this));
  }

  SimulatedMachine& machine() { return machine_; }
  Engine& engine() { return loop_.engine(); }
  Workload& load(std::size_t controller) { return devices_.at(controller).load; }

  // Whether all of a controller's finishing work is on its submitters' node.
  bool is_local(std::size_t controller) const {
    const Device& device = devices_.at(controller);
    const Processors& processors = machine_.state().processors;
    const Path path = path_of(device);
    return processors.node_of(path.arrival) == device.load.node() &&
           processors.node_of(path.handler) == device.load.node();
  }

  void run(Duration length) {
    for (const Time end = now_ + length; now_ < end;) {
      for (Device& device : devices_) device.factor_before_pass = factor_of(device);
      for (const Outcome& outcome : loop_.pass(now_).outcomes) count(outcome);
      let_pass(loop_.pause_after_pass(now_));
    }
  }

  // What the daemon does when it is stopped.
  Restoration stop() { return restore(loop_.engine(), false); }

 private:
  struct Device {
    const Controller* controller;
    Workload load;
    QueueActivity requests{};  // totals since the last sample, as is `done`
    Flow done{};
    double factor_before_pass = 1;
    std::optional<double> last_move{};  // its factor on the latency, until it is undone
  };

  // Sees what the BPF observer would.
  class SimulatedObserver final : public Observer {
   public:
    explicit SimulatedObserver(Simulator& simulator) : simulator_{simulator} {}
    ActivitySource source() const override { return ActivitySource::Bpf; }
    void watch(const Snapshot& /*snapshot*/, Time now, Attention attention) override {
      if (std::exchange(simulator_.attention_, attention) == Attention::None) since_ = now;
    }
    Activity sample(Time now) override {
      const double seconds = seconds_between(std::exchange(since_, now), now);
      Activity activity{.source = ActivitySource::Bpf, .seconds = seconds};
      if (seconds <= 0) return activity;
      for (Device& device : simulator_.devices_) {
        ControllerActivity& seen = activity.controllers[device.controller->name] = {.source = ActivitySource::Bpf};
        const QueueActivity requests = std::exchange(device.requests, {});
        QueueActivity& queue = seen.queues[QueueId{1}];
        add(queue.submitted, requests.submitted, 1 / seconds);
        add(queue.handled, requests.handled, 1 / seconds);
        seen.submitted = queue.submitted;
        const Flow done = std::exchange(device.done, {});
        seen.throughput.reads = {done.requests / seconds, done.bytes / seconds, done.in_flight / seconds};
        if (const auto& connection = device.controller->connection) {
          add(queue.received, requests.received, 1 / seconds);
          seen.wire_bytes = seen.throughput.reads.bytes;
          activity.nic_bytes[connection->ports.front()] += seen.wire_bytes;
        }
      }
      return activity;
    }

   private:
    Simulator& simulator_;
    Time since_;
  };

  Path path_of(const Device& device) const { return machine_.path_of(*device.controller, device.load.cpus().front()); }
  double factor_of(const Device& device) const { return device.load.factor_with(path_of(device).handler); }

  void let_pass(Duration pause) {
    const double seconds = seconds_between({}, Time{pause});
    now_ += pause;
    statistics_.seconds += seconds;
    if (attention_ == Attention::All) statistics_.seconds_in_full_samples += seconds;
    if (attention_ == Attention::Submitters) statistics_.seconds_in_short_samples += seconds;
    for (Device& device : devices_) {
      device.load.advance_to(seconds_between({}, now_));
      const Path path = path_of(device);
      if (device.load.factor_with(device.load.cpus().front()) < 1) statistics_.seconds_that_could_gain += seconds;
      if (device.load.factor_with(path.handler) < 1) statistics_.seconds_gaining += seconds;
      if (attention_ == Attention::None) continue;
      const Flow flow = device.load.flow_with(path.handler);
      add(device.requests.submitted, evenly(device.load.cpus(), flow.requests), seconds);
      device.done = device.done + Flow{flow.requests * seconds, flow.bytes * seconds, flow.in_flight * seconds};
      if (attention_ != Attention::All) continue;
      device.requests.handled[path.handler] += flow.requests * seconds;
      device.requests.received[path.arrival] += flow.requests * seconds;
    }
    if (now_ < next_irqbalance_round_) return;
    machine_.run_irqbalance(dice_);
    next_irqbalance_round_ = now_ + std::chrono::seconds{10};
  }

  void count(const Outcome& outcome) {
    const Change& change = outcome.change;
    ++statistics_.writes;
    if (outcome.status != Outcome::Status::Written || change.setting.kind != SettingKind::IrqAffinity) return;
    Device& device =
        *std::ranges::find_if(devices_, [&](const Device& one) { return one.controller->name == change.controller; });
    const auto shared_its_cpu = [&](const Device& other) { return cpus(change.from).contains(path_of(other).handler); };
    if (change.reason == Reason::Overloaded && std::ranges::any_of(devices_, shared_its_cpu)) ++statistics_.escapes;
    if (change.reason != Reason::UndoHarm) {
      device.last_move = factor_of(device) / device.factor_before_pass;
      ++(*device.last_move >= 1.1 ? statistics_.harmful_moves : statistics_.harmless_moves);
    } else if (const auto undone = std::exchange(device.last_move, {})) {
      ++(*undone >= 1.1 ? statistics_.harmful_undone : statistics_.harmless_undone);
    }
  }

  SimulatedMachine machine_;
  ControlLoop loop_{machine_};
  Dice dice_;
  Statistics& statistics_;
  std::vector<Device> devices_;
  Attention attention_ = Attention::None;
  Time now_, next_irqbalance_round_;
};

}  // namespace nvmebalance
