#pragma once

#include <span>
#include <vector>

#include "plan/placement.hpp"

namespace nvmebalance {

// Work leaves a CPU at the first of these shares, and is brought to one only up to the second. The gap keeps noise from
// moving it back and forth.
constexpr double saturated_share = 0.9;
constexpr double roomy_share = 0.8;
// Finishing work below this share of a CPU is not what saturates it.
constexpr double slight_work = 0.1;
// A request may really cost this many times our estimate. Interrupt time beyond that is put down to other devices.
constexpr double largest_underestimate = 4;
// So an estimate of this share of a CPU may be what saturates it.
constexpr double heavy_work = 1 / largest_underestimate;

// How full each CPU is under a placement that keeps changing, and what that means for a task. The solver and the
// advice both ask here, so they agree on what an overload is. If the CPUs were not measured, only the tasks count.
class Headroom {
 public:
  Headroom(std::span<const Task> tasks, const Placement& placement, const Activity& activity);

  // The share of the CPU that would be in use. Above 1, it could not keep up.
  [[nodiscard]] double demand_on(CpuId cpu) const;
  // The part of the CPU's measured time that went to finishing work.
  [[nodiscard]] double measured_finishing_on(CpuId cpu) const { return sample_of(cpu).finishing; }

  // The CPU is saturated, and several tasks add much work for other CPUs to it.
  [[nodiscard]] bool has_pile_up(CpuId cpu) const;
  // The CPU was seen saturated, mostly by something else than finishing work.
  [[nodiscard]] bool is_occupied(CpuId cpu) const;
  // The CPU was seen saturated and stays so, and the task there competes with more than its own submitter.
  [[nodiscard]] bool is_starved(std::size_t task, CpuId cpu) const;
  // The CPU submits most of the task's requests, so the task only adds to work that the CPU asked for.
  [[nodiscard]] bool is_own(std::size_t task, CpuId cpu) const;

  // These five are for a task that is not on `to`.

  // The CPU has room for all of the task's work.
  [[nodiscard]] bool fits(std::size_t task, CpuId to) const;
  // The same, or the CPU has fair room and no other finishing work, which is the best that a heavy task can get.
  [[nodiscard]] bool has_room(std::size_t task, CpuId to) const;
  // The task is too slight to burden the CPU, and it is the submitting of its requests that keeps the CPU busy.
  [[nodiscard]] bool may_join_submitter(std::size_t task, CpuId to) const;
  // Moving the task there from the CPU that it is on would clearly even out the finishing work of the two.
  [[nodiscard]] bool evens_out(std::size_t task, CpuId from, CpuId to) const;
  // A task that was lifted off `from` may go there to be nearer to its submitters.
  [[nodiscard]] bool admits(std::size_t task, const CpuSet& from, CpuId to) const;

  // The CPU is occupied by a program that submits next to none of the task's requests, such as a poller.
  [[nodiscard]] bool belongs_to_others(std::size_t task, CpuId cpu) const;

 private:
  struct Sample {
    double busy = 0;
    double estimate = 0;   // the work of the tasks that ran there
    double finishing = 0;  // the same, corrected by what was measured
  };
  struct Submitters {
    double top_share = 0;  // of the CPU that submits most
    double mean_busy = 0;
  };

  [[nodiscard]] const Sample& sample_of(CpuId cpu) const {
    return number(cpu) < samples_.size() ? samples_[number(cpu)] : unmeasured_;
  }
  Sample& add_sample(CpuId cpu);
  [[nodiscard]] bool submits(std::size_t task, CpuId cpu) const;
  [[nodiscard]] bool is_slight_beside_submitter(std::size_t task, CpuId cpu) const;

  std::span<const Task> tasks_;
  const Placement& placement_;
  std::vector<Sample> samples_;  // by CPU number; empty if the CPUs were not measured
  Sample unmeasured_;
  std::vector<Submitters> submitters_;  // by task
};

}  // namespace nvmebalance
