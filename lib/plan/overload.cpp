#include "plan/overload.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "plan/finisher.hpp"
#include "plan/headroom.hpp"

namespace nvmebalance {
namespace {

// All busy finishing work as tasks, each with its reach for candidates.
struct Handlers {
  std::vector<Task> tasks;
  DesiredState::Views views;  // by task
};

// Work that wanders a little still counts as being on one CPU.
CpuSet usual_cpus(const CpuRates& rates) {
  constexpr double usual_share = 0.8;
  const auto top = std::ranges::max_element(rates, {}, &CpuRates::value_type::second);
  return top != rates.end() && top->second >= usual_share * total(rates) ? CpuSet{top->first} : main_cpus(rates);
}

// Adds the queue's receive path if that is apart from its worker. It takes about half of the worker's time.
void add_receive_path(const ControllerView& view, const QueueLoad& load, const Task& worker, Handlers& receivers) {
  const CpuSet at = usual_cpus(load.received);
  if (at.size() != 1 || at == worker.at) return;
  Task& task = receivers.tasks.emplace_back(worker);
  task.at = at;
  task.work = load.work / 2;
  task.handled = load.received;
  receivers.views.push_back(&view);
}

// A NIC's hash always puts a few flows together. So slight receive paths count only if they add up to much on one CPU
// while another has room.
void add_notable(Handlers receivers, const Activity& activity, Handlers& handlers) {
  const bool has_room =
      std::ranges::any_of(activity.cpu_busy, [](const auto& entry) { return entry.second <= roomy_share; });
  std::map<CpuId, double> work_on;
  for (const Task& task : receivers.tasks) work_on[task.at.front()] += task.work;
  for (std::size_t index = 0; index < receivers.tasks.size(); ++index) {
    Task& task = receivers.tasks[index];
    const bool is_piled = has_room && work_on[task.at.front()] >= heavy_work;
    if (task.work < slight_work && !is_piled) continue;
    handlers.tasks.push_back(std::move(task));
    handlers.views.push_back(receivers.views[index]);
  }
}

void add_handlers(const Positions& positions, const ControllerView& view, Handlers& handlers, Handlers& receivers) {
  const Positions now{positions.context, positions.desired, When::Now};
  std::map<IrqId, std::size_t> task_of;  // queues that share a vector are one task
  for (const QueueLoad& load : view.queues) {
    if (load.work <= 0) continue;
    std::size_t index = handlers.tasks.size();
    if (load.queue->vector) index = task_of.try_emplace(load.queue->vector->irq, index).first->second;
    if (index == handlers.tasks.size()) {
      handlers.tasks.push_back(
          {.at = usual_cpus(positions.handler(view, load)), .submitters_are_guessed = load.submitters_are_guessed});
      handlers.views.push_back(&view);
    }
    Task& task = handlers.tasks[index];
    task.candidates |= view.finisher->reach(view, load);
    task.rate += load.rate;
    task.work += load.work;
    add(task.submitted, load.submitted);
    add(task.handled, load.handled.empty() ? now.handler(view, load) : load.handled);
    if (!load.received.empty()) add_receive_path(view, load, task, receivers);
  }
}

// The CPUs that could take work off this one, or none if it is not overloaded.
CpuSet room_for(CpuId cpu, std::span<const Task> tasks, const Placement& placement, const Headroom& headroom) {
  const bool is_piled = headroom.has_pile_up(cpu);
  CpuSet room;
  for (const std::size_t task : placement.busy_tasks_on(cpu)) {
    const bool is_starved = headroom.is_starved(task, cpu);
    if (!is_piled && !is_starved) continue;
    for (const CpuId to : tasks[task].candidates - room) {
      if (to == cpu) continue;
      if ((is_piled && headroom.evens_out(task, cpu, to)) || (is_starved && headroom.has_room(task, to)))
        room.insert(to);
    }
  }
  return room;
}

DesiredState::Views busiest_first(const std::map<const ControllerView*, double>& work) {
  DesiredState::Views views;
  for (const auto& [view, its] : work) views.push_back(view);
  std::ranges::stable_sort(views, std::greater{}, [&](const ControllerView* view) { return work.at(view); });
  return views;
}

}  // namespace

Overload find_overload(const Positions& positions) {
  const PlanContext& context = positions.context;
  Handlers handlers, receivers;
  for (const ControllerView& view : context.views) {
    if (view.is_busy() && view.controller->is_live()) add_handlers(positions, view, handlers, receivers);
  }
  const std::size_t first_receiver = handlers.tasks.size();
  add_notable(std::move(receivers), context.activity, handlers);
  if (handlers.tasks.empty()) return {};
  Placement placement{handlers.tasks, context.distances};
  for (std::size_t task = 0; task < handlers.tasks.size(); ++task) placement.put(task, handlers.tasks[task].at);
  const Headroom headroom{handlers.tasks, placement, context.activity};

  Overload overload;
  CpuSet overloaded;
  std::map<const ControllerView*, double> all_work;
  for (const CpuId cpu : context.processors.online) {
    const CpuSet room = room_for(cpu, handlers.tasks, placement, headroom);
    if (room.empty()) continue;
    overloaded.insert(cpu);
    overload.room |= room;
    if (headroom.is_occupied(cpu)) overload.occupied.insert(cpu);

    const double busy = std::min(headroom.demand_on(cpu), 1.0);
    const double finishing = std::max(headroom.measured_finishing_on(cpu), placement.work_on(cpu));
    OverloadedCpu& entry = overload.cpus.emplace_back(OverloadedCpu{cpu, busy, std::min(finishing, busy)});
    std::map<const ControllerView*, double> work;
    for (const std::size_t task : placement.busy_tasks_on(cpu)) {
      if (task >= first_receiver) overload.receiving.insert(cpu);
      overload.has_handlers |= task < first_receiver;
      work[handlers.views[task]] += handlers.tasks[task].work;
      all_work[handlers.views[task]] += handlers.tasks[task].work;
    }
    for (const ControllerView* view : busiest_first(work)) entry.controllers.push_back(view->controller->name);
  }
  overload.room -= overloaded;
  overload.views = busiest_first(all_work);
  return overload;
}

}  // namespace nvmebalance
