#include "plan/locality.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

// One part's locality over a controller's queues. Under load, queues weigh by their requests. Without one it is
// known only if each queue lies in a single node, and then they weigh the same.
std::optional<double> over_queues(const Situation& situation, const Subject& subject, const auto& of_queue) {
  WeightedMean mean;
  for (const QueueLoad& load : subject.queues) {
    const double weight = subject.is_busy() ? load.rate : 1;
    if (load.is_admin() || load.cpus.empty() || weight <= 0) continue;
    const bool is_seen = subject.is_busy() && !load.submitted.empty();
    if (!is_seen && spans_nodes(situation.processors, load.cpus)) {
      if (subject.is_busy() && !load.is_busy()) continue;
      return std::nullopt;
    }
    const std::optional<double> local = of_queue(load, is_seen ? load.submitted : evenly(load.cpus));
    if (local) mean.add(*local, weight);
    if (!local && (!subject.is_busy() || load.is_busy())) return std::nullopt;
  }
  return mean.value();
}

std::optional<double> same_node(const Situation& situation, const CpuRates& submitters, const CpuRates& work) {
  const NodeShares from = situation.shares(submitters);
  const NodeShares to = situation.shares(work);
  if (from.empty() || to.empty()) return std::nullopt;
  return overlap(from, to);
}

// Whether the block layer sends a request that was handled on another node back to its submitter.
bool is_sent_home(const Situation& situation, const Subject& subject, const QueueLoad& load, const Positions& positions,
                  const CpuRates& submitters, const CpuRates& handler) {
  const Snapshot& snapshot = situation.snapshot;
  if (snapshot.forced_irq_threads || (snapshot.lone_cpu_queues_end_inline && load.queue->cpus.size() == 1))
    return false;
  // At 1 it does so only across caches, and the nodes of one package may share theirs.
  const unsigned needed = nodes_share_a_cache(situation.processors, cpus_of(submitters), cpus_of(handler)) ? 2 : 1;
  return std::ranges::all_of(subject.controller->disks, [&](const Disk& disk) {
    return parse_number<unsigned>(positions.value(disk.rq_affinity)).value_or(1) >= needed;
  });
}

}  // namespace

Locality locality_of(const Situation& situation, const Subject& subject, const Positions& positions) {
  if (!subject.controller->is_live() || (!subject.is_pcie() && !subject.is_tcp())) return {};
  const auto part = [&](const auto& of_queue) -> std::optional<double> {
    if (situation.processors.online.empty()) return std::nullopt;
    if (!spans_nodes(situation.processors, situation.processors.online)) return 1;
    return over_queues(situation, subject, of_queue);
  };

  const auto handled = part([&](const QueueLoad& load, const CpuRates& submitters) -> std::optional<double> {
    if (load.queue->polled) return 1;
    return same_node(situation, submitters, positions.handler(subject, load));
  });
  // What is handled at home ends there.
  const auto completed =
      handled == 1.0 ? handled : part([&](const QueueLoad& load, const CpuRates& submitters) -> std::optional<double> {
        const CpuRates handler = positions.handler(subject, load);
        if (load.queue->polled || is_sent_home(situation, subject, load, positions, submitters, handler)) return 1;
        return same_node(situation, submitters, handler);
      });
  if (subject.is_pcie()) return {handled, {{Part::Interrupt, handled}, {Part::Completion, completed}}};

  const auto received = part([&](const QueueLoad& load, const CpuRates& submitters) {
    return same_node(situation, submitters, positions.receiver(subject, load));
  });
  // Optionals order the unknown first, so the lower of the two is unknown if either is.
  return {handled == 0.0 ? handled : std::min(handled, received),
          {{Part::Completion, completed}, {Part::Worker, handled}, {Part::Receive, received}}};
}

double shortfall(const Situation& situation, const Subject& subject, const WhereOf& goal, const WhereOf& work) {
  if (!subject.is_busy() || !spans_nodes(situation.processors, situation.processors.online)) return 0;
  WeightedMean mean;
  for (const QueueLoad& load : subject.queues) {
    if (load.rate <= 0) continue;
    const NodeShares wanted = situation.shares(goal(load));
    if (const auto best = leader(wanted)) {
      mean.add(wanted.at(*best) - overlap(wanted, situation.shares(work(load))), load.rate);
    }
  }
  return mean.value().value_or(0);
}

}  // namespace nvmebalance
