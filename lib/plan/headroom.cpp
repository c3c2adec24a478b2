#include "plan/headroom.hpp"

#include <algorithm>

#include "plan/shares.hpp"

namespace nvmebalance {
namespace {

// A CPU that is at most this busy has fair room.
constexpr double fairly_idle_share = 0.6;
// Evening out must leave the receiving CPU with at most this share of the work that the other had.
constexpr double clearly_less = 0.85;

}  // namespace

Headroom::Headroom(std::span<const Task> tasks, const Placement& placement, const Activity& activity)
    : tasks_{tasks}, placement_{placement}, submitters_(tasks.size()) {
  if (activity.cpu_busy.empty()) return;
  for (const auto& [cpu, busy] : activity.cpu_busy) add_sample(cpu).busy = std::min(busy, 1.0);

  for (std::size_t index = 0; index < tasks.size(); ++index) {
    const Task& task = tasks[index];
    if (task.work <= 0) continue;
    const CpuRates ran_on = total(task.handled) > 0 ? task.handled : evenly(task.at);
    const double all = total(ran_on);
    for (const auto& [cpu, rate] : ran_on) add_sample(cpu).estimate += task.work * rate / all;
    for (const auto& [cpu, rate] : task.submitted) {
      submitters_[index].top_share = std::max(submitters_[index].top_share, rate / task.rate);
      submitters_[index].mean_busy += sample_of(cpu).busy * rate / task.rate;
    }
  }
  // Many kernels count hard interrupts poorly, and workers not at all, so interrupt time only ever raises the estimate.
  for (Sample& sample : samples_) sample.finishing = std::min(sample.estimate, sample.busy);
  for (const auto& [cpu, interrupts] : activity.cpu_interrupts) {
    Sample& sample = add_sample(cpu);
    sample.finishing =
        std::min(std::clamp(interrupts, sample.estimate, largest_underestimate * sample.estimate), sample.busy);
  }
}

Headroom::Sample& Headroom::add_sample(CpuId cpu) {
  if (number(cpu) >= samples_.size()) samples_.resize(number(cpu) + 1);
  return samples_[number(cpu)];
}

double Headroom::demand_on(CpuId cpu) const {
  const Sample& sample = sample_of(cpu);
  const double work = placement_.work_on(cpu);
  if (sample.estimate <= sample.busy) return sample.busy + (work - sample.estimate);
  if (sample.busy >= saturated_share) return work;
  // The CPU did the work in less time than the estimate, so the measurement counts for the work that stays.
  return std::min(work, sample.estimate) * sample.busy / sample.estimate + std::max(work - sample.estimate, 0.0);
}

bool Headroom::has_pile_up(CpuId cpu) const {
  return placement_.busy_tasks_on(cpu).size() > 1 && placement_.work_on(cpu) >= heavy_work &&
         placement_.work_for_others_on(cpu) >= slight_work && demand_on(cpu) >= saturated_share;
}

bool Headroom::is_occupied(CpuId cpu) const {
  const Sample& sample = sample_of(cpu);
  return sample.busy >= saturated_share && sample.finishing < sample.busy / 2;
}

bool Headroom::is_starved(std::size_t task, CpuId cpu) const {
  if (belongs_to_others(task, cpu)) return true;
  if (sample_of(cpu).busy < saturated_share || demand_on(cpu) < saturated_share) return false;
  // Where the submitters are unknown, this CPU may be the only one.
  const bool may_be_own = tasks_[task].submitted.empty() || (tasks_[task].submitters_are_guessed && submits(task, cpu));
  return !may_be_own && !is_own(task, cpu) && !is_slight_beside_submitter(task, cpu);
}

bool Headroom::is_own(std::size_t task, CpuId cpu) const {
  constexpr double most = 0.6;
  return tasks_[task].share_from(cpu) >= most;
}

bool Headroom::submits(std::size_t task, CpuId cpu) const {
  constexpr double least_share_of_top = 0.1;
  return tasks_[task].share_from(cpu) >= least_share_of_top * submitters_[task].top_share;
}

// If the task's submitters are all about this busy, then it is submitting that saturates the CPU.
bool Headroom::is_slight_beside_submitter(std::size_t task, CpuId cpu) const {
  return tasks_[task].work < slight_work && submits(task, cpu) && submitters_[task].mean_busy >= roomy_share;
}

bool Headroom::belongs_to_others(std::size_t task, CpuId cpu) const { return is_occupied(cpu) && !submits(task, cpu); }

bool Headroom::fits(std::size_t task, CpuId to) const {
  return demand_on(to) + tasks_[task].work <= roomy_share && !belongs_to_others(task, to);
}

bool Headroom::has_room(std::size_t task, CpuId to) const {
  return fits(task, to) ||
         (placement_.work_on(to) < slight_work && demand_on(to) <= fairly_idle_share && !belongs_to_others(task, to));
}

bool Headroom::may_join_submitter(std::size_t task, CpuId to) const {
  return tasks_[task].work + placement_.work_on(to) < slight_work && submits(task, to) && !is_starved(task, to);
}

bool Headroom::evens_out(std::size_t task, CpuId from, CpuId to) const {
  return placement_.work_on(to) + tasks_[task].work <= clearly_less * placement_.work_on(from) &&
         !belongs_to_others(task, to);
}

bool Headroom::admits(std::size_t task, const CpuSet& from, CpuId to) const {
  const Task& moving = tasks_[task];
  if (moving.eviction && !samples_.empty()) {
    // It has saturated a CPU before, or may have. So it may take up all the time that its present CPU is busy.
    double most = 0;
    for (const CpuId cpu : moving.at) most = std::max(most, sample_of(cpu).busy);
    if (moving.eviction->left.contains(to)) return demand_on(to) + most <= roomy_share;
    if (moving.work >= slight_work) {
      return demand_on(to) + std::min(most, largest_underestimate * moving.work) <= roomy_share ||
             demand_on(to) <= slight_work;
    }
  }
  if (has_room(task, to)) return true;
  if (belongs_to_others(task, to)) return false;
  if (moving.work + placement_.work_on(to) < slight_work && submits(task, to)) return true;
  // On a host that is busy all over, a CPU that is no fuller than the present one will do.
  return std::ranges::any_of(from, [&](CpuId cpu) {
    const double left_behind = is_occupied(cpu) ? sample_of(cpu).busy : demand_on(cpu);
    return demand_on(to) <= left_behind + slight_work && placement_.work_on(to) <= placement_.work_on(cpu);
  });
}

}  // namespace nvmebalance
