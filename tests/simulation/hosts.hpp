#pragma once

#include <fmt/format.h>

#include "examples/fake_host.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Nodes of equal size, and drives that each have one writable vector for all CPUs.
inline FakeHost simulated_host(unsigned cpu_count, unsigned nodes, unsigned drives) {
  FakeMachine machine{.nodes = {}};
  const unsigned each = cpu_count / nodes;
  for (unsigned node = 0; node < nodes; ++node)
    machine.nodes.push_back({fmt::format("{}-{}", node * each, (node + 1) * each - 1)});
  FakeHost host{machine};
  for (unsigned drive = 0; drive < drives; ++drive) {
    host.add_drive(
        {.node = -1, .queues = {{.cpus = fmt::format("0-{}", cpu_count - 1)}}, .vectors = FakeVectors::Single});
  }
  return host;
}

inline CpuId handler_of(const Controller& drive) { return drive.queues.back().vector->effective.front(); }

}  // namespace nvmebalance
