#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "base/handle.hpp"
#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/meter.hpp"

namespace nvmebalance {

// Counts each controller's requests on each CPU with perf counters on a tracepoint.
class PerfCounters {
 public:
  // Checks that the kernel will let us count. It counts nothing yet. `root` must outlive it.
  [[nodiscard]] static Result<PerfCounters> open(const Root& root);

  void watch(const Snapshot& snapshot, Time now);
  // Fills `submitted`, and becomes the source of the controllers that it counted.
  void sample(Time now, Activity& activity);

 private:
  struct Counter {
    FileDescriptor fd;
    std::uint64_t id = 0;
    Meter meter;
  };
  struct Selection {
    std::string_view tracepoint;  // "block/block_getrq"
    std::string filter;           // picks one controller's requests
    bool operator==(const Selection&) const = default;
  };
  struct Watched {
    Selection selection;
    std::optional<std::uint64_t> tracepoint_id;
    std::map<CpuId, Counter> counters;
    std::optional<Error> refusal;
  };

  explicit PerfCounters(const Root& root) : root_{&root} {}
  [[nodiscard]] static Selection select(const Controller& controller);
  [[nodiscard]] Result<void> open_counter(Watched& watched, CpuId cpu, Time now);
  void forget(CpuId cpu);

  const Root* root_;
  // Reading a counter interrupts its CPU, so each CPU's counters form a group that one call reads.
  std::map<CpuId, FileDescriptor> leaders_;
  std::map<std::string, Watched> controllers_;  // by name
};

}  // namespace nvmebalance
