#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "base/time.hpp"
#include "fs/root.hpp"
#include "model/activity.hpp"
#include "model/snapshot.hpp"

namespace nvmebalance {

// Measures where NVMe requests are made and finished. A short sample (Attention::Submitters) counts only who submits,
// or without BPF only whether disks are busy, and may leave idle controllers out. A full sample (Attention::All) adds
// the handlers, the receive path, the threads and the disks' throughput.
class Observer {
 public:
  virtual ~Observer() = default;

  [[nodiscard]] virtual ActivitySource source() const = 0;
  // Call with each new snapshot, and to change the attention. Counts carry on for what was watched before.
  virtual void watch(const Snapshot& snapshot, Time now, Attention attention) = 0;
  // These two end and begin a short sample, with the snapshot that was last watched. In between, the observer may stay
  // ready, if that is cheaper than starting again.
  virtual void pause(const Snapshot& snapshot, Time now) { watch(snapshot, now, Attention::None); }
  virtual void resume(const Snapshot& snapshot, Time now) { watch(snapshot, now, Attention::Submitters); }
  // The number of disks and vectors, for each of which a full sample without BPF reads a file.
  [[nodiscard]] virtual std::size_t counters() const { return 0; }
  // The rates since the last sample, or since a device was first watched.
  [[nodiscard]] virtual Activity sample(Time now) = 0;
  // Only how busy the CPUs are, and the demand of Snapshot::applications, whatever the attention. It costs a request
  // nothing. There is no result until the time since the last one is long enough to tell.
  [[nodiscard]] virtual std::optional<Activity> sample_cpus(const Snapshot& /*snapshot*/, Time /*now*/) { return {}; }
};

// The best observer that the choice and the host allow. Only an explicit Bpf can fail, and only on the live host:
// any other root has just its interrupt counts. `root` must outlive it.
[[nodiscard]] Result<std::unique_ptr<Observer>> make_observer(const Root& root, ObserverChoice choice);

// Replaces what was seen with a load on the given CPUs. Each argument is "CPULIST" or "nvme0=CPULIST".
// A controller that no argument covers keeps what was seen of it.
[[nodiscard]] Result<Activity> suppose_submitters(Activity seen, const Snapshot& snapshot,
                                                  std::span<const std::string> arguments);

}  // namespace nvmebalance
