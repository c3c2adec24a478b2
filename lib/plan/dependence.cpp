#include "plan/dependence.hpp"

#include <algorithm>

#include "plan/positions.hpp"

namespace nvmebalance {
namespace {

bool queue_depends_on_load(const Situation& situation, const Wishes& wishes, const Subject& subject,
                           const QueueLoad& load) {
  if (!load.queue->vector || load.is_admin() || load.cpus.empty()) return false;
  const Vector& vector = *load.queue->vector;
  const Positions planned{situation, wishes, When::Planned};
  const CpuSet involved = load.cpus | planned.of(vector);
  if (spans_nodes(situation.processors, involved)) return true;
  if (subject.strategy == Strategy::Spread) return false;
  if (vector.thread && wishes.holding(*vector.thread)) return true;

  const auto is_on_the_same_core = [&](CpuId cpu) {
    return situation.distances.between(involved.front(), cpu) <= Distances::same_core;
  };
  if (std::ranges::all_of(involved, is_on_the_same_core) || !wishes.may_change(vector.affinity)) return false;
  // One that is probably managed moves only across nodes.
  return !wishes.is_managed(vector).value_or(planned.cpus(vector.affinity) == load.cpus);
}

}  // namespace

bool depends_on_load(const Situation& situation, const Wishes& wishes) {
  return std::ranges::any_of(situation.subjects, [&](const Subject& subject) {
    if (!subject.is_placeable()) return false;
    if (subject.is_tcp()) {
      return spans_nodes(situation.processors, situation.processors.online) || situation.policy.irreversible;
    }
    return std::ranges::any_of(
        subject.queues, [&](const QueueLoad& load) { return queue_depends_on_load(situation, wishes, subject, load); });
  });
}

}  // namespace nvmebalance
