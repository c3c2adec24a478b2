#pragma once

#include <algorithm>
#include <limits>

#include "model/activity.hpp"
#include "model/processors.hpp"
#include "simulation/dice.hpp"

namespace nvmebalance {

// One drive and the application on it.
//
// The load changes every two minutes on average, half the time to another node. It is paced, or it waits for its
// answers, or it is bound by its own CPU; it drifts; and a third of the time it has bursts. Beyond the drive's
// capacity, requests only queue. Finishing on the submitter's node is 15% faster for half of its stays, makes no
// difference for a quarter, and is 10-30% slower for the rest.
class Workload {
 public:
  Workload(const Processors& processors, Dice& dice) : processors_{&processors}, dice_{&dice} {
    begin_phase(0);
    move();
  }

  // From now on the load stays on these CPUs of one node, without bursts, and finishing there is 15% faster.
  void hold_on(const CpuSet& cpus) {
    cpus_ = cpus;
    node_ = processors_->node_of(cpus.front()).value();
    local_factor_ = 0.85;
    is_bursty_ = false;
    phase_end_ = std::numeric_limits<double>::infinity();
  }

  void advance_to(double time) {
    demand_ *= dice_->noise(0.01 * std::sqrt(time - time_));
    if (std::floor(2 * time) > std::floor(2 * time_)) {
      burst_ = is_bursty_ && dice_->chance(0.1) ? 3 : 1;
      jitter_ = dice_->noise(0.02);
    }
    time_ = time;
    if (time < phase_end_) return;
    begin_phase(time);
    if (dice_->chance(0.5)) move();
  }

  // Of the time that a request takes, with the interrupt on that CPU.
  double factor_with(CpuId handler) const { return processors_->node_of(handler) == node_ ? local_factor_ : 1; }

  Flow flow_with(CpuId handler) const {
    constexpr double capacity = 200'000;
    constexpr double service_time = 100e-6;
    const double slowness = factor_with(handler) * jitter_ * (bytes_ > 4096 ? 2 : 1);
    const double demand = demand_ * burst_;
    if (limit_ == Limit::Pace) {
      const double rate = std::min(demand, capacity);
      const double queueing = demand < capacity ? 1 / (1 - 0.5 * demand / capacity) : 2 * demand / capacity;
      return {rate, rate * bytes_, rate * service_time * queueing * slowness};
    }
    const double depth = demand * service_time;
    const double rate = std::min(demand, capacity) / slowness;
    // A submitter that is short of CPU time makes fewer requests, and the drive answers them as fast as ever.
    return {rate, rate * bytes_, limit_ == Limit::Cpu ? depth / slowness : depth};
  }

  const CpuSet& cpus() const { return cpus_; }
  NodeId node() const { return node_; }

 private:
  enum class Limit { Pace, Depth, Cpu };

  void begin_phase(double time) {
    phase_end_ = time + dice_->wait(120);
    demand_ = std::exp(dice_->between(std::log(5'000), std::log(500'000)));
    bytes_ = dice_->chance(0.7) ? 4096 : 65536;
    limit_ = static_cast<Limit>(dice_->below(3));
    is_bursty_ = dice_->chance(1.0 / 3);
  }

  void move() {
    node_ = NodeId{(number(node_) + 1 + dice_->below(processors_->nodes.size() - 1)) %
                   static_cast<unsigned>(processors_->nodes.size())};
    const double draw = dice_->between(0, 1);
    local_factor_ = draw < 0.5 ? 0.85 : draw < 0.75 ? 1 : dice_->between(1.1, 1.3);
    const CpuSet there = processors_->online_cpus_of(node_);
    cpus_ = {};
    for (int thread = 0; thread < 3; ++thread) cpus_.insert(*std::next(there.begin(), dice_->below(there.size())));
  }

  const Processors* processors_;
  Dice* dice_;
  double local_factor_ = 1;
  NodeId node_{};
  CpuSet cpus_;
  double time_ = 0, phase_end_ = 0, demand_ = 0, bytes_ = 0, burst_ = 1, jitter_ = 1;
  Limit limit_{};
  bool is_bursty_ = false;
};

}  // namespace nvmebalance
