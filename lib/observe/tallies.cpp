#include "observe/tallies.hpp"

#include <cstring>

namespace nvmebalance {
namespace {

// Most threads and workqueues have a telling name ("writeback", "md0_raid5"). dm-crypt has several that are not.
std::string familiar_name(const thread_key& thread) {
  const std::string_view name{thread.name, ::strnlen(thread.name, sizeof thread.name)};
  if (thread.is_process != 0) return std::string{name};
  if (name.starts_with("kcryptd") || name.starts_with("dmcrypt_write")) return "dm-crypt";
  return name.empty() ? "kworker" : std::string{name};
}

}  // namespace

DiskOwners disk_owners(const Snapshot& snapshot) {
  DiskOwners owners;
  for (const auto& controller : snapshot.controllers) {
    for (const auto& disk : controller.disks) {
      if (disk.device) owners[*disk.device] = controller.name;
    }
  }
  return owners;
}

void add_tallies(const Tallies& tallies, double seconds, const DiskOwners& owners, Activity& activity) {
  const auto controller_of = [&](std::uint32_t device) -> ControllerActivity* {
    const auto owner = owners.find(device);
    if (owner == owners.end()) return nullptr;
    const auto controller = activity.controllers.find(owner->second);
    return controller == activity.controllers.end() ? nullptr : &controller->second;
  };
  const auto add = [&](CpuRates& rates, unsigned cpu, unsigned count) {
    if (count > 0) rates[CpuId{cpu}] += count / seconds;
  };

  for (const auto& [key, counts] : tallies.queues) {
    auto* controller = controller_of(key.device);
    if (controller == nullptr) continue;
    auto& queue = controller->queues[QueueId{key.hardware_queue + 1U}];
    add(controller->submitted, key.cpu, counts.submitted);
    add(queue.submitted, key.cpu, counts.submitted);
    add(queue.handled, key.cpu, counts.handled);
    add(queue.received, key.cpu, counts.received);
  }
  for (const auto& [key, counts] : tallies.threads) {
    auto* controller = controller_of(key.device);
    if (controller == nullptr) continue;
    const std::string name = familiar_name(key);
    controller->processes[name] += counts.submitted / seconds;
    if (key.is_process == 0) add(controller->kernel_submitters[name], key.cpu, counts.submitted);
  }
}

}  // namespace nvmebalance
