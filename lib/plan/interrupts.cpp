#include <algorithm>

#include "plan/positions.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// A vector with the load of all the queues that it serves.
struct Line {
  const Vector* vector = nullptr;
  bool serves_io = false;
  CpuSet cpus;
  double rate = 0;
  CpuRates submitted;
};

std::map<IrqId, Line> lines_of(const Subject& subject) {
  std::map<IrqId, Line> lines;
  for (const QueueLoad& load : subject.queues) {
    if (!load.queue->vector) continue;
    Line& line = lines[load.queue->vector->irq];
    line.vector = &*load.queue->vector;
    line.serves_io |= !load.queue->cpus.empty();
    line.cpus |= load.cpus;
    if (!load.is_busy() || subject.strategy == Strategy::Spread) continue;
    line.rate += load.rate;
    add(line.submitted, load.submitted);
  }
  return lines;
}

CpuSet narrowed(const CpuSet& cpus, const CpuSet& to) { return cpus.intersects(to) ? cpus & to : cpus; }

class InterruptPlanner {
 public:
  InterruptPlanner(const Situation& situation, const Wishes& wishes, const Subject& subject)
      : situation_{situation},
        wishes_{wishes},
        subject_{subject},
        positions_{situation, wishes, When::Planned},
        allowed_{subject.allowed_for_irqs},
        full_{situation.history.pacing.cpus_without_free_vector(situation.now)},
        home_{subject.home ? situation.nearest(allowed_, *subject.home) : CpuSet{}} {}

  [[nodiscard]] bool can_move(const Vector& vector) const {
    return subject_.is_placeable() && wishes_.may_change(vector.affinity) && wishes_.is_managed(vector) != true &&
           !vector.foreign_sharers && !subject_.controller->behind_vmd;
  }

  [[nodiscard]] Mover vector_mover(const Line& line) const {
    Mover mover = fixed(line, line.vector->affinity, positions_.of(*line.vector));
    if (!can_move(*line.vector) || line.cpus.empty()) return mover;

    const CpuSet mask = positions_.cpus(mover.setting);
    if (is_resting(line, mask)) return mover;
    const CpuSet permitted = permitted_cpus(line);
    Task& task = mover.task;
    task.candidates = (prefers_home(line, mask) ? narrowed(permitted, home_) : permitted) - full_;
    task.freedom = is_probably_managed(line, mask) ? Task::Freedom::AcrossNodes : Task::Freedom::Free;
    if (const auto fault = fault_of(line, mask, task.at, permitted)) {
      task.freedom = Task::Freedom::Displaced;
      mover.reason = *fault;
    }
    return mover;
  }

  // Where the kernel owns the vector, its thread can still go to the submitters.
  [[nodiscard]] Mover thread_mover(const Line& line) const {
    const CpuSet mask = positions_.cpus(line.vector->thread);
    Mover mover = fixed(line, line.vector->thread, mask.size() == 1 ? mask : positions_.of(*line.vector));
    if (!subject_.is_placeable() || line.cpus.empty()) return mover;
    const bool is_held = wishes_.holding(*mover.setting) != nullptr;
    mover.task.candidates = permitted_cpus(line);
    if (is_held && !allowed_.covers(mask)) {
      mover.task.freedom = Task::Freedom::Displaced;
      mover.reason = Reason::CpuNotAllowed;
    } else if (line.rate > 0) {
      mover.task.freedom = is_held ? Task::Freedom::Free : Task::Freedom::AcrossNodes;
    }
    return mover;
  }

  // An admin vector, or one that no CPU submits to, matters only if it can fire on a CPU that is not allowed.
  [[nodiscard]] std::optional<CpuSet> refuge_for(const Vector& vector) const {
    const CpuSet at = positions_.of(vector);
    if (!can_move(vector) || allowed_.covers(at) || (allowed_ - full_).empty()) return std::nullopt;
    return narrowed(situation_.nearest(allowed_ - full_, at), positions_.cpus(vector.affinity));
  }

 private:
  [[nodiscard]] Mover fixed(const Line& line, const std::optional<SettingId>& setting, CpuSet at) const {
    return {.task = {.at = std::move(at), .rate = line.rate, .submitted = line.submitted},
            .setting = setting,
            .served = {&subject_}};
  }

  // The queue's own CPUs, and stand-ins for submitters that may not take an interrupt.
  [[nodiscard]] CpuSet permitted_cpus(const Line& line) const {
    const CpuSet own = line.cpus & allowed_;
    if (subject_.strategy == Strategy::Device && !home_.empty()) return narrowed(home_, own);
    if (own.empty()) return situation_.nearest(allowed_, line.cpus);
    const CpuSet barred = cpus_of(line.submitted) - allowed_;
    const auto lacks_own_neighbour = [&](CpuId cpu) {
      const auto nearest_of = [&](const CpuSet& cpus) {
        return situation_.distances.between(
            cpu, std::ranges::min(cpus, {}, [&](CpuId other) { return situation_.distances.between(cpu, other); }));
      };
      return nearest_of(allowed_) < nearest_of(own);
    };
    return std::ranges::any_of(barred, lacks_own_neighbour) ? own | situation_.nearest(allowed_, barred) : own;
  }

  // On kernels that do not say, a mask that is exactly the queue's CPUs is nearly always the kernel's own work.
  // Such a vector is worth a try only if it is on the wrong node.
  [[nodiscard]] bool is_probably_managed(const Line& line, const CpuSet& mask) const {
    return !wishes_.is_managed(*line.vector) && mask == line.cpus && subject_.strategy != Strategy::Spread;
  }

  [[nodiscard]] bool prefers_home(const Line& line, const CpuSet& mask) const {
    return subject_.strategy == Strategy::Submitters && line.rate <= 0 &&
           (subject_.node.is_trusted() || !is_probably_managed(line, mask));
  }

  // A vector that we brought to a load waits there for its return, or every pause would cost two writes.
  [[nodiscard]] bool is_resting(const Line& line, const CpuSet& mask) const {
    const Holding* held = wishes_.holding(*line.vector->affinity);
    if (!held || line.rate > 0 || mask.size() != 1 || !allowed_.covers(mask)) return false;
    if (subject_.strategy == Strategy::Device) return home_.empty() && held->reason == name_of(Reason::DeviceNode);
    return subject_.strategy == Strategy::Submitters && held->reason == name_of(Reason::FollowSubmitters) &&
           (line.cpus.covers(mask) || situation_.nearest(allowed_, line.cpus - allowed_).covers(mask));
  }

  [[nodiscard]] std::optional<Reason> fault_of(const Line& line, const CpuSet& mask, const CpuSet& at,
                                               const CpuSet& permitted) const {
    if (mask.empty() || !allowed_.covers(mask)) return Reason::CpuNotAllowed;
    if (subject_.strategy == Strategy::Device && !home_.empty() && !home_.covers(mask)) return Reason::DeviceNode;
    if (!permitted.covers(mask)) return Reason::OutsideQueue;
    if (prefers_home(line, mask) && !narrowed(permitted, home_).covers(at)) return Reason::DeviceNode;
    if (line.rate <= 0 && at.size() > 1 && wishes_.is_managed(*line.vector) == false) return Reason::OneCpu;
    return std::nullopt;
  }

  const Situation& situation_;
  const Wishes& wishes_;
  const Subject& subject_;
  Positions positions_;
  const CpuSet& allowed_;
  CpuSet full_;
  CpuSet home_;
};

}  // namespace

std::vector<Mover> interrupt_movers(const Situation& situation, Wishes& wishes) {
  std::vector<Mover> movers;
  for (const Subject& subject : situation.subjects) {
    if (!subject.is_pcie()) continue;
    const InterruptPlanner planner{situation, wishes, subject};
    for (const auto& [irq, line] : lines_of(subject)) {
      const Vector& vector = *line.vector;
      if (subject.is_ours() || !subject.controller->is_live()) {
        wishes.keep(vector.affinity);
        wishes.keep(vector.thread);
      }
      if (!line.serves_io) {
        if (const auto refuge = planner.refuge_for(vector)) {
          wishes.want(vector.affinity, refuge->list(), Reason::CpuNotAllowed, {&subject});
        }
      } else if (vector.thread && wishes.is_managed(vector) == true) {
        movers.push_back(planner.thread_mover(line));
      } else {
        movers.push_back(planner.vector_mover(line));
      }
    }
  }
  return movers;
}

}  // namespace nvmebalance
