#include "observe/tallies.hpp"

#include <cstring>

#include "observe/disk_id.hpp"
#include "observe/handlers.hpp"

namespace nvmebalance {
namespace {

// Most threads and workqueues have a telling name ("writeback", "md0_raid5"). dm-crypt has several that are not.
std::string familiar_name(const thread_key& thread) {
  const std::string_view name{thread.name, ::strnlen(thread.name, sizeof thread.name)};
  if (thread.is_process != 0) return std::string{name};
  if (name.starts_with("kcryptd") || name.starts_with("dmcrypt_write")) return "dm-crypt";
  return name.empty() ? "kworker" : std::string{name};
}

void add_interrupts(const Tallies& tallies, const QueueVectors& vectors, Activity& activity) {
  std::map<IrqId, CpuRates> interrupts;
  for (const auto& [key, counts] : tallies.interrupts) {
    interrupts[IrqId{key.irq}][CpuId{key.cpu}] += static_cast<double>(counts.handled);
  }
  for (auto& [name, controller] : activity.controllers) {
    const auto its_vectors = vectors.find(name);
    if (its_vectors == vectors.end()) continue;
    for (auto& [id, queue] : controller.queues) {
      const auto vector = its_vectors->second.find(id);
      if (vector == its_vectors->second.end()) continue;
      queue.handled = handler_rates(interrupts[vector->second.irq], vector->second.thread_cpus);
    }
  }
}

// Turns the interrupts or bytes in `handled` into requests a second.
void scale_to_requests(QueueActivity& queue) {
  double requests = 0;
  double handled = 0;
  for (const auto& [cpu, rate] : queue.submitted) requests += rate;
  for (const auto& [cpu, amount] : queue.handled) handled += amount;
  if (requests == 0 || handled == 0) queue.handled.clear();
  for (auto& [cpu, amount] : queue.handled) amount = amount * requests / handled;
}

}  // namespace

DiskOwners disk_owners(const Snapshot& snapshot) {
  DiskOwners owners;
  for (const auto& controller : snapshot.controllers) {
    for (const auto& disk : controller.disks) owners[disk.name] = controller.name;
  }
  return owners;
}

QueueVectors queue_vectors(const Snapshot& snapshot) {
  QueueVectors vectors;
  for (const auto& controller : snapshot.controllers) {
    for (const auto& queue : controller.queues) {
      if (queue.vector)
        vectors[controller.name][queue.id] = {queue.vector->irq, thread_cpus_of(*queue.vector, snapshot)};
    }
  }
  return vectors;
}

void add_tallies(const Tallies& tallies, double seconds, const DiskOwners& owners, const QueueVectors& vectors,
                 Activity& activity) {
  const auto controller_of = [&](const disk_id& disk) -> ControllerActivity* {
    const auto owner = owners.find(disk_name_of(disk));
    if (owner == owners.end()) return nullptr;
    const auto controller = activity.controllers.find(owner->second);
    return controller == activity.controllers.end() ? nullptr : &controller->second;
  };
  const auto add = [&](CpuRates& rates, unsigned cpu, std::uint64_t count) {
    if (count > 0) rates[CpuId{cpu}] += static_cast<double>(count) / seconds;
  };

  for (const auto& [key, counts] : tallies.queues) {
    auto* controller = controller_of(key.disk);
    if (controller == nullptr) continue;
    auto& queue = controller->queues[QueueId{key.hardware_queue + 1U}];
    add(controller->submitted, key.cpu, counts.submitted);
    add(queue.submitted, key.cpu, counts.submitted);
    add(queue.handled, key.cpu, counts.handled);
    add(queue.received, key.cpu, counts.received);
  }
  add_interrupts(tallies, vectors, activity);
  for (auto& [name, controller] : activity.controllers) {
    for (auto& [id, queue] : controller.queues) scale_to_requests(queue);
  }
  for (const auto& [key, counts] : tallies.threads) {
    auto* controller = controller_of(key.disk);
    if (controller == nullptr) continue;
    const std::string name = familiar_name(key);
    controller->processes[name] += counts.submitted / seconds;
    if (key.is_process == 0) add(controller->kernel_submitters[name], key.cpu, counts.submitted);
  }
}

CgroupLoads cgroup_loads(const Tallies& tallies, double seconds, const DiskOwners& owners) {
  constexpr double least_rate = least_busy_rate / 4;
  constexpr std::uint64_t root_id = 1;
  CgroupLoads loads;
  std::map<std::uint64_t, double> rates;
  for (const auto& [key, counts] : tallies.threads) {
    const auto owner = owners.find(disk_name_of(key.disk));
    if (owner == owners.end() || (key.is_process == 0 && key.cgroup <= root_id)) continue;
    CgroupLoad& load = loads[key.cgroup];
    if (key.is_process != 0) {
      load.threads.push_back(static_cast<int>(counts.thread));
      load.submitted[owner->second][CpuId{key.cpu}] += counts.submitted / seconds;
    } else {
      load.written_back[owner->second] += counts.submitted / seconds;
    }
    rates[key.cgroup] += counts.submitted / seconds;
  }
  std::erase_if(loads, [&](const auto& entry) { return rates[entry.first] < least_rate; });
  return loads;
}

}  // namespace nvmebalance
