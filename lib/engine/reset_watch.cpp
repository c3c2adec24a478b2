#include "engine/reset_watch.hpp"

#include <algorithm>

#include "discover/irq/interrupt_names.hpp"
#include "discover/kernel.hpp"

namespace nvmebalance {
namespace {

// Linux 6.1 is the oldest that has been seen to send NVME_EVENT=connected.
bool may_reset_silently(const Root& root) {
  reading::DeviceFiles files{root};
  return root.is_live() && !reading::read_kernel(files).is_from(6, 1);
}

}  // namespace

ResetWatch::ResetWatch(const Root& root) : root_{root}, is_needed_{may_reset_silently(root)} {}

void ResetWatch::watch(const Snapshot& snapshot, const std::set<SettingId>& held) {
  inodes_.clear();
  if (!is_needed_) return;
  for (const Controller& controller : snapshot.controllers) {
    const auto is_placed = [&](const Queue& queue) {
      const auto is_held = [&](const std::optional<SettingId>& id) { return id && held.contains(*id); };
      return queue.vector &&
             (is_held(queue.vector->affinity) || is_held(queue.vector->thread) || is_held(queue.vector->managed_cpu));
    };
    const auto queue = std::ranges::find_if(controller.queues, is_placed);
    if (queue != controller.queues.end())
      inodes_[queue->vector->irq] = reading::irq_incarnation(root_, queue->vector->irq);
  }
}

bool ResetWatch::has_seen_a_reset() const {
  return std::ranges::any_of(
      inodes_, [&](const auto& known) { return reading::irq_incarnation(root_, known.first) != known.second; });
}

}  // namespace nvmebalance
