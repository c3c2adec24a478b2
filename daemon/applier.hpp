#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "apply/writer.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {

// The one-shot counterpart of Balancer. Writing teaches: a vector proves managed, a CPU full, or a vector movable and
// so in need of a ban from irqbalance. So it plans and writes until nothing is left to change.
class Applier {
 public:
  Applier(const Root& root, Writer& writer, const Activity& activity, const Policy& policy)
      : root_{root}, writer_{writer}, activity_{activity}, policy_{policy} {}

  // Reads the machine again for as long as a deaf irqbalance holds changes back. Fails if that outlasts `patience`.
  [[nodiscard]] Result<void> await_irqbalance(Snapshot& snapshot, Duration patience);
  // Returns the first plan.
  Plan settle(Snapshot snapshot);

  [[nodiscard]] const std::vector<Outcome>& outcomes() const { return outcomes_; }
  // Set if anything that was wanted is not in place. A refusal by the kernel is no error.
  [[nodiscard]] std::optional<Error> error() const { return unwritten_.empty() ? error_ : unwritten_.begin()->second; }

 private:
  [[nodiscard]] Plan plan_for(const Snapshot& snapshot);
  [[nodiscard]] bool is_held_back(Snapshot snapshot);
  void write(const Snapshot& snapshot, const std::vector<Change>& changes);
  [[nodiscard]] Snapshot await_late_writes(Snapshot snapshot, Time deadline);
  void revise(Outcome outcome);
  void learn_from(const Outcome& outcome);

  const Root& root_;
  Writer& writer_;
  const Activity& activity_;
  const Policy& policy_;
  History history_;
  std::vector<Outcome> outcomes_;
  std::map<SettingId, Error> unwritten_;  // by the latest attempt
  std::optional<Error> error_;
};

}  // namespace nvmebalance
