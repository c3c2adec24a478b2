#pragma once

#include <memory>
#include <optional>

#include "engine/engine.hpp"
#include "engine/sampling_scheduler.hpp"

namespace nvmebalance {

// The engine as the daemon runs it: decides when to sample the load, and when the next pass is due. Its caller owns
// the clock.
class ControlLoop {
 public:
  // It needs an observer before its first pass. `machine` must outlive it.
  explicit ControlLoop(Machine& machine) : engine_{machine, Engine::Pace::Continuous} {}

  void set_observer(std::unique_ptr<Observer> observer);

  // Returns whether the event calls for a pass.
  bool notice(const MachineEvent& event, Time now);
  // Takes full samples for a while, as a call for the status needs. Returns whether that calls for a pass.
  bool attend(Time now);

  EngineEvents pass(Time now);
  [[nodiscard]] Duration pause_after_pass(Time now) const;
  // Whether the activity and the snapshot are recent enough to answer `status` with.
  [[nodiscard]] bool is_sample_fresh(Time now) const;

  [[nodiscard]] Engine& engine() { return engine_; }
  [[nodiscard]] const Engine& engine() const { return engine_; }
  [[nodiscard]] const SamplingScheduler& sampling() const { return sampling_.value(); }

 private:
  [[nodiscard]] bool is_hurried(Time now) const { return now < hurry_until_ || engine_.machine().is_settling(now); }
  [[nodiscard]] bool has_narrow_unit() const;
  [[nodiscard]] bool is_deciding(Time now) const;
  [[nodiscard]] SamplingScheduler::Need need() const;

  Engine engine_;
  std::optional<SamplingScheduler> sampling_;
  Time hurry_until_, read_at_;
};

}  // namespace nvmebalance
