#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/time.hpp"
#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"
#include "observe/observer.hpp"

namespace nvmebalance {

class Observer {
 public:
  virtual ~Observer() = default;

  [[nodiscard]] virtual ActivitySource source() const = 0;
  // Call with each new snapshot, and to change the attention. Counts carry on for what was watched before.
  virtual void watch(const Snapshot& snapshot, Time now, Attention attention) = 0;
  // The rates since the last sample, or since a device was first watched.
  [[nodiscard]] virtual Activity sample(Time now) = 0;
};

// The best observer that the choice and the host allow. Only an explicit Bpf can fail, and only on the live host:
// any other root has just its interrupt counts. `root` must outlive it.
[[nodiscard]] Result<std::unique_ptr<Observer>> make_observer(const Root& root, ObserverChoice choice);

// Replaces what was seen with a load on the given CPUs. Each wish is "CPULIST" or "nvme0=CPULIST".
// A controller that no wish covers keeps what was seen of it.
[[nodiscard]] Result<Activity> suppose_submitters(Activity seen, const Snapshot& snapshot,
                                                  std::span<const std::string> wishes);

}  // namespace nvmebalance
