#include "plan/locality.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "plan/domains.hpp"

namespace nvmebalance {
namespace {

// The mean of one locality figure over a controller's queues, weighted by their requests. For an idle controller it is
// known only if each queue's CPUs lie in a single domain, and then all queues weigh the same.
std::optional<double> over_queues(const PlanContext& context, const ControllerView& view, Level level,
                                  const auto& of_queue) {
  const auto spans = [&](const CpuSet& cpus) {
    return level == Level::Node ? spans_nodes(context.processors, cpus) : context.distances.spans(level, cpus);
  };
  if (context.processors.online.empty()) return std::nullopt;
  if (!spans(context.processors.online)) return 1;
  WeightedMean mean;
  for (const QueueLoad& load : view.queues) {
    const double weight = view.is_busy() ? load.rate : 1;
    if (load.is_admin() || load.cpus.empty() || weight <= 0) continue;
    const bool is_seen = view.is_busy() && !load.submitted.empty() && !load.submitters_are_guessed;
    if (!is_seen && spans(load.cpus)) {
      if (view.is_busy() && !load.is_busy()) continue;
      return std::nullopt;
    }
    const std::optional<double> local = of_queue(load, is_seen ? load.submitted : evenly(load.cpus));
    if (local) mean.add(*local, weight);
    if (!local && (!view.is_busy() || load.is_busy())) return std::nullopt;
  }
  return mean.value();
}

std::optional<double> same_node(const PlanContext& context, const CpuRates& submitters, const CpuRates& work) {
  const NodeShares from = context.shares(submitters);
  const NodeShares to = context.shares(work);
  if (from.empty() || to.empty()) return std::nullopt;
  return overlap(from, to);
}

std::optional<double> same_cache(const PlanContext& context, const CpuRates& submitters, const CpuRates& work) {
  if (work.empty()) return std::nullopt;
  return DomainShares{context.distances, Level::Cache, submitters}.around(work);
}

// Whether the block layer sends a request that was handled on another node back to its submitter.
bool completes_on_submitter(const PlanContext& context, const ControllerView& view, const QueueLoad& load,
                            const Positions& positions, const CpuRates& submitters, const CpuRates& handler) {
  const Snapshot& snapshot = context.snapshot;
  if (snapshot.forced_irq_threads || (snapshot.lone_cpu_queues_end_inline && load.queue->cpus.size() == 1))
    return false;
  // With rq_affinity at 1 it does so only across L3 caches, and the nodes of one package may share theirs.
  const unsigned needed = nodes_share_a_cache(context.processors, cpus_of(submitters), cpus_of(handler)) ? 2 : 1;
  return std::ranges::all_of(view.controller->disks, [&](const Disk& disk) {
    return parse_number<unsigned>(positions.value(disk.rq_affinity)).value_or(1) >= needed;
  });
}

}  // namespace

std::optional<double> local_share(const PlanContext& context, const ControllerView& view, const WhereOf& work) {
  return over_queues(context, view, Level::Node, [&](const QueueLoad& load, const CpuRates& submitters) {
    return same_node(context, submitters, work(load));
  });
}

std::optional<double> cache_share(const PlanContext& context, const ControllerView& view, const WhereOf& work,
                                  std::optional<double> by_node) {
  if (!context.distances.has(Level::Cache)) {
    const auto& cpus = context.processors.cpus;
    return !cpus.empty() && cpus.begin()->second.l3 ? by_node : std::nullopt;
  }
  return over_queues(context, view, Level::Cache, [&](const QueueLoad& load, const CpuRates& submitters) {
    return load.queue->polled ? 1 : same_cache(context, submitters, work(load));
  });
}

Locality handler_locality(const Positions& positions, const ControllerView& view, Part handler_part) {
  const PlanContext& context = positions.context;
  const auto handled = over_queues(context, view, Level::Node, [&](const QueueLoad& load, const CpuRates& submitters) {
    return load.queue->polled ? 1 : same_node(context, submitters, positions.handler(view, load));
  });
  const auto completes_locally = [&](const QueueLoad& load, const CpuRates& submitters) -> std::optional<double> {
    const CpuRates handler = positions.handler(view, load);
    if (load.queue->polled || completes_on_submitter(context, view, load, positions, submitters, handler)) return 1;
    return same_node(context, submitters, handler);
  };
  // A request that is handled on its submitter's node also ends there.
  const auto completed = handled == 1.0 ? handled : over_queues(context, view, Level::Node, completes_locally);
  const auto handler = [&](const QueueLoad& load) { return positions.handler(view, load); };
  return {
      handled, {{handler_part, handled}, {Part::Completion, completed}}, cache_share(context, view, handler, handled)};
}

double shortfall(const PlanContext& context, const ControllerView& view, const WhereOf& goal, const WhereOf& work,
                 Level level) {
  if (!view.is_busy() || !context.distances.has(level)) return 0;
  WeightedMean mean;
  for (const QueueLoad& load : view.queues) {
    if (load.rate <= 0) continue;
    const DomainShares wanted{context.distances, level, goal(load)};
    if (wanted.largest() <= 0) continue;
    const double local = wanted.around(work(load));
    // Inside a node, an unpinned load favours some domain by chance, and only a clear lead says more.
    const bool counts =
        level == Level::Node || (!load.submitters_are_guessed && wanted.is_clear_lead(wanted.largest(), local));
    mean.add(counts ? wanted.largest() - local : 0, load.rate);
  }
  return mean.value().value_or(0);
}

}  // namespace nvmebalance
