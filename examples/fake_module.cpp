#include "examples/fake_module.hpp"

#include <fmt/format.h>

#include "discover/read.hpp"

namespace nvmebalance {

FakeHost with_module_loaded(FakeHost host) {
  const Snapshot snapshot = read_snapshot(host.root());
  host.write("/sys/module/nvmebalance/initstate", "live");
  for (const Controller& controller : snapshot.controllers) {
    for (const Queue& queue : controller.queues) {
      if (queue.id == QueueId{0}) continue;
      const std::string directory = fmt::format("{}/nvmebalance/{}/", controller.path, number(queue.id));
      if (queue.vector) {
        const bool is_shared = queue.vector->irq == controller.queues.front().vector.value().irq;
        host.write(directory + "irq_cpu", is_shared ? "unmanaged" : queue.vector->effective.list());
      } else {
        host.write(directory + "worker_cpu", queue.worker ? CpuSet{*queue.worker}.list() : "none");
      }
    }
  }
  return host;
}

}  // namespace nvmebalance
