#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/time.hpp"
#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Measures where NVMe requests are made and finished. A short sample (Attention::Submitters) counts only who submits.
// A full sample (Attention::All) adds the handlers, the receive path, the threads and the disks' throughput.
class Observer {
 public:
  virtual ~Observer() = default;

  [[nodiscard]] virtual ActivitySource source() const = 0;
  // Call with each new snapshot, and to change the attention. Counts carry on for what was watched before.
  virtual void watch(const Snapshot& snapshot, Time now, Attention attention) = 0;
  // Like `watch` with Attention::None, for when a short sample will follow at the next pass. The observer may then
  // stay ready for it, if that is cheaper than starting again.
  virtual void pause(const Snapshot& snapshot, Time now) { watch(snapshot, now, Attention::None); }
  // The rates since the last sample, or since a device was first watched.
  [[nodiscard]] virtual Activity sample(Time now) = 0;
};

// The best observer that the choice and the host allow. Only an explicit Bpf can fail, and only on the live host:
// any other root has just its interrupt counts. `root` must outlive it.
[[nodiscard]] Result<std::unique_ptr<Observer>> make_observer(const Root& root, ObserverChoice choice);

// Replaces what was seen with a load on the given CPUs. Each argument is "CPULIST" or "nvme0=CPULIST".
// A controller that no argument covers keeps what was seen of it.
[[nodiscard]] Result<Activity> suppose_submitters(Activity seen, const Snapshot& snapshot,
                                                  std::span<const std::string> arguments);

}  // namespace nvmebalance
