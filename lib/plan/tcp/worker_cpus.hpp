#pragma once

#include "plan/positions.hpp"

namespace nvmebalance {

// The CPUs on which the workers of one busy queue should run.
struct WorkerCpus {
  CpuSet cpus;
  Level level = Level::Node;  // of the domains that they fill
  bool lacks_room = false;    // the load is in a narrower domain, but that is too busy to take the workers
};

// Chooses the narrowest domains that hold a queue's submitters and have room for its worker.
class WorkerCpusChooser {
 public:
  // `held` is the unbound workqueue's mask if we have set it, and empty otherwise. Without `may_narrow`, the domains
  // are nodes.
  WorkerCpusChooser(const Positions& now, CpuSet held, bool may_narrow);

  [[nodiscard]] WorkerCpus choose(const ControllerView& view, const QueueLoad& load) const;

 private:
  [[nodiscard]] CpuSet nodes_for(const ControllerView& view, const QueueLoad& load) const;
  [[nodiscard]] bool has_room(const CpuSet& cpus, double limit) const;

  const PlanContext& context_;
  CpuSet held_;
  bool may_narrow_;
  CpuRates work_by_submitter_, work_by_worker_;  // of all TCP queues, in shares of a CPU
};

}  // namespace nvmebalance
