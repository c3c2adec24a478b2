#pragma once

#include <fmt/core.h>

#include "engine/sampling_scheduler.hpp"
#include "observe/meter.hpp"
#include "plan/feedback.hpp"
#include "plan/scene.hpp"
#include "simulation/hosts.hpp"
#include "simulation/workload.hpp"

namespace nvmebalance {

struct Tally {
  unsigned harmful_moves = 0, harmful_undone = 0, harmless_moves = 0, harmless_undone = 0;
  double seconds = 0, seconds_looking = 0, seconds_glancing = 0;
  double seconds_that_could_gain = 0, seconds_gaining = 0;  // summed over the drives
};

// The daemon's own lookout, planner, pacing and guard, on a made-up clock and made-up drives.
class Simulator {
 public:
  Simulator(const FakeHost& host, unsigned seed, Tally& tally) : scene_{host}, dice_{seed}, tally_{tally} {
    scene_.history.pacing = Pacing::patient();
    for (const Controller& controller : scene_.snapshot.controllers)
      drives_.push_back({&controller, {scene_.snapshot.processors, dice_}});
  }

  Policy& policy() { return scene_.policy; }

  void run(Duration length) {
    SamplingScheduler sampling{std::make_unique<Probes>(*this)};
    History& history = scene_.history;
    Time& now = scene_.now;
    Plan plan;
    sampling.watch(scene_.snapshot, now);
    for (Duration pause = SamplingScheduler::decision_interval; now < Time{length};) {
      let_pass(pause);
      const bool is_sampled = sampling.sample(scene_.snapshot, now);
      if (is_sampled || !plan.withheld.empty()) {
        plan = make_plan(scene_.snapshot, sampling.activity(), scene_.policy, history, now);
        history.pacing.note_wanted(plan.debouncing, now);
        if (is_sampled && scene_.policy.guard)
          learn_from_sample(history, scene_.snapshot, sampling.activity(), plan, now);
        for (const Change& change : plan.changes) write(change);
      }
      const bool deliberating = needs_samples(history, plan, now);
      sampling.schedule(scene_.snapshot, SamplingScheduler::Need::Decisions, deliberating, now);
      pause = deliberating ? SamplingScheduler::decision_interval : sampling.pause(scene_.policy.interval);
    }
  }

 private:
  struct Drive {
    const Controller* controller;
    Workload load;
    CpuRates requests{};  // totals since the last sample, as is `done`
    Flow done{};
    std::optional<double> last_move{};  // its factor on the latency, until it is undone
  };

  class Probes final : public Observer {
   public:
    explicit Probes(Simulator& world) : world_{world} {}
    ActivitySource source() const override { return ActivitySource::Bpf; }
    void watch(const Snapshot& /*snapshot*/, Time now, Attention attention) override {
      world_.attention_ = attention;
      since_ = now;
    }
    Activity sample(Time now) override {
      const double seconds = seconds_between(std::exchange(since_, now), now);
      Activity activity{.source = ActivitySource::Bpf, .seconds = seconds};
      for (Drive& drive : world_.drives_) {
        ControllerActivity& seen = activity.controllers[drive.controller->name] = {.source = ActivitySource::Bpf};
        add(seen.submitted, std::exchange(drive.requests, {}), 1 / seconds);
        seen.queues[QueueId{1}].submitted = seen.submitted;
        const Flow done = std::exchange(drive.done, {});
        seen.throughput.reads = {done.requests / seconds, done.bytes / seconds, done.in_flight / seconds};
      }
      return activity;
    }

   private:
    Simulator& world_;
    Time since_;
  };

  void let_pass(Duration pause) {
    const double seconds = seconds_between({}, Time{pause});
    scene_.now += pause;
    tally_.seconds += seconds;
    if (attention_ != Attention::None)
      (attention_ == Attention::All ? tally_.seconds_looking : tally_.seconds_glancing) += seconds;
    for (Drive& drive : drives_) {
      drive.load.advance_to(seconds_between({}, scene_.now));
      const CpuId handler = handler_of(*drive.controller);
      if (drive.load.factor_with(drive.load.cpus().front()) < 1) tally_.seconds_that_could_gain += seconds;
      if (drive.load.factor_with(handler) < 1) tally_.seconds_gaining += seconds;
      if (attention_ == Attention::None) continue;
      const Flow flow = drive.load.flow_with(handler);
      add(drive.requests, evenly(drive.load.cpus(), flow.requests), seconds);
      drive.done = drive.done + Flow{flow.requests * seconds, flow.bytes * seconds, flow.in_flight * seconds};
    }
  }

  void write(const Change& change) {
    Drive& drive =
        *std::ranges::find_if(drives_, [&](const Drive& one) { return one.controller->name == change.controller; });
    const double before = drive.load.factor_with(handler_of(*drive.controller));
    scene_.write(change);
    if (change.reason != Reason::UndoHarm) {
      drive.last_move = drive.load.factor_with(handler_of(*drive.controller)) / before;
      ++(*drive.last_move >= 1.1 ? tally_.harmful_moves : tally_.harmless_moves);
    } else if (const auto undone = std::exchange(drive.last_move, {})) {
      ++(*undone >= 1.1 ? tally_.harmful_undone : tally_.harmless_undone);
    }
  }

  Scene scene_;
  Dice dice_;
  Tally& tally_;
  std::vector<Drive> drives_;
  Attention attention_ = Attention::None;
};

}  // namespace nvmebalance
