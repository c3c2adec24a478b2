#pragma once

#include <cstdint>
#include <map>

#include "base/time.hpp"
#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Counts how often each I/O vector fires on each CPU. That needs no privilege, and works on a copy of a host too.
class InterruptCounts {
 public:
  explicit InterruptCounts(const Root& root) : root_{&root} {}

  void watch(const Snapshot& snapshot, Time now);
  // Fills `handled`, and becomes the source of those controllers that have no better one.
  void sample(Time now, Activity& activity);

 private:
  using Counts = std::map<CpuId, std::uint32_t>;  // without the zeros
  class Reader;

  struct Watched {
    std::string controller;
    QueueId queue{};
    std::uint64_t incarnation = 0;
    CpuSet thread_cpus;  // where its handler may run, if that is a thread
    std::optional<Counts> counts;
    Time since;
  };

  const Root* root_;
  std::map<std::pair<std::string, IrqId>, Watched> vectors_;  // by the controller's key: drives can share an IRQ
};

}  // namespace nvmebalance
