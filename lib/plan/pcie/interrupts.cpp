#include <algorithm>

#include "plan/positions.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// A vector with the load of all the queues that it serves.
struct VectorLoad {
  const Vector* vector = nullptr;
  bool serves_io = false;
  CpuSet cpus;
  double rate = 0, work = 0;
  CpuRates submitted, handled;
  bool submitters_are_guessed = false;
  CpuSet unit_cpus;  // empty unless the submitters of all its busy queues are confined
};

std::map<IrqId, VectorLoad> vector_loads(const ControllerView& view) {
  std::map<IrqId, VectorLoad> loads;
  for (const QueueLoad& queue : view.queues) {
    if (!queue.queue->vector) continue;
    VectorLoad& load = loads[queue.queue->vector->irq];
    load.vector = &*queue.queue->vector;
    load.serves_io |= !queue.queue->cpus.empty();
    load.cpus |= queue.cpus;
    if (!queue.is_busy() || view.strategy == Strategy::Spread) continue;
    const bool is_confined = !queue.unit_cpus.empty() && (load.rate <= 0 || !load.unit_cpus.empty());
    load.unit_cpus = is_confined ? load.unit_cpus | queue.unit_cpus : CpuSet{};
    load.rate += queue.rate;
    load.work += queue.work;
    load.submitters_are_guessed = queue.submitters_are_guessed;
    add(load.handled, queue.handled);
    add(load.submitted, queue.submitted);
  }
  return loads;
}

// The part of `cpus` that is in `to`, or all of `cpus` if there is no such part.
CpuSet narrowed(const CpuSet& cpus, const CpuSet& to) { return cpus.intersects(to) ? cpus & to : cpus; }

class InterruptPlanner {
 public:
  InterruptPlanner(const PlanContext& context, const DesiredState& desired, const ControllerView& view)
      : context_{context},
        desired_{desired},
        view_{view},
        positions_{context, desired, When::Planned},
        allowed_{view.allowed_for_irqs},
        full_{context.history.pacing.cpus_without_free_vector(context.now)},
        home_{view.home ? context.nearest(allowed_, *view.home) : CpuSet{}} {}

  [[nodiscard]] bool can_move(const Vector& vector) const {
    return view_.is_placeable() && desired_.may_change(vector.affinity) && desired_.is_managed(vector) != true &&
           !vector.foreign_sharers && !view_.controller->behind_vmd;
  }

  [[nodiscard]] PlacementRequest vector_request(const VectorLoad& load) const {
    PlacementRequest request = fixed(load, load.vector->affinity, positions_.of(*load.vector));
    if (!can_move(*load.vector) || load.cpus.empty()) return request;

    const CpuSet mask = positions_.cpus(request.setting);
    if (waits_for_its_load(load, mask)) return request;
    const CpuSet permitted = permitted_cpus(load);
    Task& task = request.task;
    task.candidates = (prefers_home(load, mask) ? narrowed(permitted, home_) : permitted) - full_;
    task.freedom = is_probably_managed(load, mask) ? Task::Freedom::ForHarm : Task::Freedom::Free;
    if (const auto reason = reason_to_displace(load, mask, task.at, permitted)) {
      task.freedom = Task::Freedom::Displaced;
      request.reason = *reason;
    }
    follow_units(request, load);
    return request;
  }

  // Our kernel module moves a managed vector, but only inside the mask that the kernel gave it.
  [[nodiscard]] PlacementRequest managed_request(const VectorLoad& load) const {
    PlacementRequest request = fixed(load, load.vector->managed_cpu, positions_.of(*load.vector));
    if (!view_.is_placeable() || load.cpus.empty()) return request;
    Task& task = request.task;
    task.candidates = narrowed(positions_.cpus(load.vector->affinity) & allowed_, permitted_cpus(load));
    if (!allowed_.covers(task.at)) {
      task.freedom = Task::Freedom::Displaced;
      request.reason = Reason::CpuNotAllowed;
    } else if (load.rate > 0 && view_.strategy == Strategy::Device && !task.candidates.covers(task.at)) {
      task.freedom = Task::Freedom::Displaced;
      request.reason = Reason::DeviceNode;
    } else if (load.rate > 0) {
      task.freedom = desired_.held(*request.setting) ? Task::Freedom::Free : Task::Freedom::ForHarm;
    }
    follow_units(request, load);
    return request;
  }

  // Where the kernel owns the vector, its thread can still go to the submitters.
  [[nodiscard]] PlacementRequest thread_request(const VectorLoad& load) const {
    const CpuSet mask = positions_.cpus(load.vector->thread);
    PlacementRequest request = fixed(load, load.vector->thread, mask.size() == 1 ? mask : positions_.of(*load.vector));
    if (!view_.is_placeable() || load.cpus.empty()) return request;
    const bool is_held = desired_.held(*request.setting) != nullptr;
    request.task.candidates = permitted_cpus(load);
    if (is_held && !allowed_.covers(mask)) {
      request.task.freedom = Task::Freedom::Displaced;
      request.reason = Reason::CpuNotAllowed;
    } else if (load.rate > 0) {
      request.task.freedom = is_held ? Task::Freedom::Free : Task::Freedom::ForHarm;
    }
    follow_units(request, load);
    return request;
  }

  // An admin vector, or one that no CPU submits to, matters only if it can fire on a CPU that is not allowed. Returns
  // the mask that it should then get.
  [[nodiscard]] std::optional<CpuSet> allowed_mask_for(const Vector& vector) const {
    const CpuSet at = positions_.of(vector);
    if (!can_move(vector) || allowed_.covers(at) || (allowed_ - full_).empty()) return std::nullopt;
    return narrowed(context_.nearest(allowed_ - full_, at), positions_.cpus(vector.affinity));
  }

 private:
  [[nodiscard]] PlacementRequest fixed(const VectorLoad& load, const std::optional<SettingId>& setting,
                                       CpuSet at) const {
    // Where the kernel does not say which CPU of the mask it uses, the interrupts do.
    if (at.size() > 1 && main_cpus(load.handled).size() == 1) at = narrowed(at, main_cpus(load.handled));
    return {.task = {.at = std::move(at),
                     .rate = load.rate,
                     .submitted = load.submitted,
                     .submitters_are_guessed = load.submitters_are_guessed,
                     .work = load.work,
                     .handled = load.handled},
            .setting = setting,
            .served = {&view_}};
  }

  void follow_units(PlacementRequest& request, const VectorLoad& load) const {
    if (view_.strategy == Strategy::Submitters) keep_to_units(request, load.unit_cpus);
  }

  // The CPUs on which the vector may go: those of its queue, and the nearest allowed ones for any submitter whose own
  // CPU may not take an interrupt.
  [[nodiscard]] CpuSet permitted_cpus(const VectorLoad& load) const {
    const CpuSet own = load.cpus & allowed_;
    if (view_.strategy == Strategy::Device && !home_.empty()) return narrowed(home_, own);
    if (own.empty()) return context_.nearest(allowed_, load.cpus);
    const CpuSet disallowed = cpus_of(load.submitted) - allowed_;
    const auto lacks_own_neighbour = [&](CpuId cpu) {
      const auto nearest_of = [&](const CpuSet& cpus) {
        return context_.distances.between(
            cpu, std::ranges::min(cpus, {}, [&](CpuId other) { return context_.distances.between(cpu, other); }));
      };
      return nearest_of(allowed_) < nearest_of(own);
    };
    return std::ranges::any_of(disallowed, lacks_own_neighbour) ? own | context_.nearest(allowed_, disallowed) : own;
  }

  // Some kernels do not show whether a vector is managed. One whose mask is exactly its queue's CPUs nearly always is,
  // so a write is worth trying only if it does harm where it is.
  [[nodiscard]] bool is_probably_managed(const VectorLoad& load, const CpuSet& mask) const {
    return !desired_.is_managed(*load.vector) && mask == load.cpus && view_.strategy != Strategy::Spread;
  }

  // An idle vector goes to its controller's node. A node that is only inferred is no reason to try a write on a vector
  // that is probably managed, but it still decides where one goes that must move anyway.
  [[nodiscard]] bool prefers_home(const VectorLoad& load, const CpuSet& mask) const {
    return view_.strategy == Strategy::Submitters && load.rate <= 0 &&
           (view_.node.is_trusted() || !is_probably_managed(load, mask) || !allowed_.covers(mask));
  }

  // A vector that we moved to a load stays there while the load pauses. Otherwise every pause would cost two writes.
  [[nodiscard]] bool waits_for_its_load(const VectorLoad& load, const CpuSet& mask) const {
    const JournalEntry* held = desired_.held(*load.vector->affinity);
    if (!held || load.rate > 0 || mask.size() != 1 || !allowed_.covers(mask)) return false;
    if (view_.strategy == Strategy::Device) return home_.empty() && held->reason == name_of(Reason::DeviceNode);
    const bool was_for_a_load = held->reason == name_of(Reason::FollowSubmitters) ||
                                held->reason == name_of(Reason::Overloaded) ||
                                held->reason == name_of(Reason::OutsideUnit);
    return view_.strategy == Strategy::Submitters && was_for_a_load &&
           (load.cpus.covers(mask) || context_.nearest(allowed_, load.cpus - allowed_).covers(mask));
  }

  // Why the vector cannot keep its mask, whatever a move would gain.
  [[nodiscard]] std::optional<Reason> reason_to_displace(const VectorLoad& load, const CpuSet& mask, const CpuSet& at,
                                                         const CpuSet& permitted) const {
    if (mask.empty() || !allowed_.covers(mask)) return Reason::CpuNotAllowed;
    if (view_.strategy == Strategy::Device && !home_.empty() && !home_.covers(mask)) return Reason::DeviceNode;
    if (!permitted.covers(mask)) return Reason::OutsideQueue;
    if (prefers_home(load, mask) && !narrowed(permitted, home_).covers(at)) return Reason::DeviceNode;
    if (load.rate <= 0 && at.size() > 1 && desired_.is_managed(*load.vector) == false) return Reason::OneCpu;
    return std::nullopt;
  }

  const PlanContext& context_;
  const DesiredState& desired_;
  const ControllerView& view_;
  Positions positions_;
  const CpuSet& allowed_;
  CpuSet full_;  // CPUs that have no free vector
  CpuSet home_;  // the allowed CPUs nearest to the controller's node, if that is known
};

// The kernel keeps an IRQ thread on its vector's CPU, or on the whole mask until the first interrupt.
bool has_tuned_thread(const DesiredState& desired, const Vector& vector, const CpuSet& allowed) {
  if (!vector.thread) return false;
  if (desired.is_yielded(*vector.thread)) return true;
  const auto before_us = [&](const SettingId& id) {
    const JournalEntry* held = desired.held(id);
    return CpuSet::list_or_empty(held != nullptr ? held->original : desired.present(id));
  };
  const CpuSet thread = before_us(*vector.thread);
  return thread != vector.effective && thread != before_us(vector.managed_cpu.value()) &&
         !thread.covers(CpuSet::list_or_empty(desired.present(vector.affinity)) & allowed);
}

}  // namespace

const std::optional<SettingId>& vector_lever(const DesiredState& desired, const ControllerView& view,
                                             const Vector& vector) {
  if (desired.is_managed(vector) != true) return vector.affinity;
  if (!vector.managed_cpu || vector.foreign_sharers) return vector.thread;
  // A vector takes its thread along, which would undo somebody's tuning. And only the thread can leave the mask.
  const bool is_thread_tuned = has_tuned_thread(desired, vector, view.allowed_for_irqs);
  const bool has_allowed_cpu =
      CpuSet::list_or_empty(desired.present(vector.affinity)).intersects(view.allowed_for_irqs);
  return is_thread_tuned || !has_allowed_cpu ? vector.thread : vector.managed_cpu;
}

std::vector<PlacementRequest> interrupt_requests(const PlanContext& context, DesiredState& desired) {
  std::vector<PlacementRequest> requests;
  for (const ControllerView& view : context.views_of(FinishedBy::Interrupt)) {
    const InterruptPlanner planner{context, desired, view};
    for (const auto& [irq, load] : vector_loads(view)) {
      const Vector& vector = *load.vector;
      const bool uses_module = vector.managed_cpu && vector_lever(desired, view, vector) == vector.managed_cpu;
      if (view.is_ours() || !view.controller->is_live()) {
        desired.keep(vector.affinity);
        desired.keep(vector.managed_cpu);
        if (!uses_module) desired.keep(vector.thread);
      }
      if (!load.serves_io) {
        if (const auto mask = planner.allowed_mask_for(vector)) {
          desired.want(vector.affinity, mask->list(), Reason::CpuNotAllowed, {&view});
        }
      } else if (uses_module) {
        requests.push_back(planner.managed_request(load));
      } else if (vector.thread && desired.is_managed(vector) == true) {
        requests.push_back(planner.thread_request(load));
      } else {
        requests.push_back(planner.vector_request(load));
      }
    }
  }
  return requests;
}

}  // namespace nvmebalance
