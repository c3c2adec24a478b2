#include "model/change.hpp"

namespace nvmebalance {

std::string value_to_undo(const Snapshot& snapshot, const Change& change) {
  CpuSet at;
  for_each_vector(snapshot, [&](const Vector& vector) {
    if (vector.affinity == change.setting) at = vector.effective & CpuSet::list_or_empty(change.from);
  });
  return at.empty() ? change.from : at.list();
}

}  // namespace nvmebalance
