#pragma once

#include "history/evictions.hpp"
#include "model/activity.hpp"

namespace nvmebalance {

// A piece of finishing work that runs on one CPU: a vector, an IRQ thread or a worker. The solver does not know which,
// nor what moves it: a lever only supplies `freedom` and `candidates`.
struct Task {
  enum class Freedom {
    Fixed,      // does not move, but takes up its CPU
    ForHarm,    // moves only off a saturated CPU, or into its submitters' cluster, L3 or node
    Free,       // moves for any clear gain
    Displaced,  // cannot stay where it is
  };

  Freedom freedom = Freedom::Fixed;
  CpuSet at;                            // several CPUs if we cannot tell which of them it uses
  CpuSet candidates;                    // not empty, unless it is Fixed
  double rate = 0;                      // 0 if it is idle
  CpuRates submitted;                   // who makes up that rate, if known
  bool submitters_are_guessed = false;  // only the queue is known, and `submitted` is spread evenly over its CPUs
  double work = 0;                      // the share of a CPU that it takes, by estimate; may be above 1
  CpuRates handled;                     // where it ran while the CPUs were measured; if empty, on `at`
  const Eviction* eviction = nullptr;
  bool joins_lone_submitter = false;  // on that very CPU it saves a wake-up for each request, whatever the rate

  // The share of its requests that this CPU submits.
  [[nodiscard]] double share_from(CpuId cpu) const {
    const auto found = submitted.find(cpu);
    return found == submitted.end() || rate <= 0 ? 0 : found->second / rate;
  }
};

}  // namespace nvmebalance
