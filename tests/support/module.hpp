#pragma once

#include <fmt/format.h>

#include "discover/read.hpp"
#include "examples/fake_host.hpp"

namespace nvmebalance {

// The same host once our kernel module is loaded. It finds each vector managed, unless the admin queue shares it.
inline FakeHost with_module_loaded(FakeHost host) {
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
