#include <algorithm>

#include "base/text.hpp"
#include "plan/domains.hpp"
#include "plan/locality.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// The least rq_affinity that sends this controller's remote completions back to their submitters. It is 0 if few are
// remote, or if no value would help.
unsigned rq_affinity_needed(const PlanContext& context, const ControllerView& view, const Positions& planned) {
  const Snapshot& snapshot = context.snapshot;
  if (!view.is_placeable() || !view.is_busy() || snapshot.forced_irq_threads) return 0;
  double remote = 0;
  double remote_in_one_cache = 0;
  for (const QueueLoad& load : view.queues) {
    if (load.rate <= 0 || load.queue->polled) continue;
    if (snapshot.lone_cpu_queues_end_inline && load.queue->cpus.size() == 1) continue;
    CpuRates handler = planned.handler(view, load);
    if (handler.empty() && load.queue->vector) handler = evenly(planned.of(*load.queue->vector));
    if (handler.empty() || load.submitted.empty()) continue;
    const double rate = load.rate * (1 - overlap(context.shares(load.submitted), context.shares(handler)));
    const DomainShares by_cache{context.distances, Level::Cache, load.submitted};
    remote += load.submitters_are_guessed ? rate : std::max(rate, load.rate * (1 - by_cache.around(handler)));
    if (nodes_share_a_cache(context.processors, cpus_of(load.submitted), cpus_of(handler))) remote_in_one_cache += rate;
  }
  // A value of 2 ends the batching of every completion that it redirects, so it is used only where 1 does nothing.
  if (remote_in_one_cache > notable_shortfall * view.rate) return 2;
  return remote > notable_shortfall * view.rate ? 1 : 0;
}

}  // namespace

bool may_send_completions_home(const DesiredState& desired, const ControllerView& view) {
  return std::ranges::any_of(view.controller->disks, [&](const Disk& disk) {
    return desired.may_change(disk.rq_affinity) && desired.present(disk.rq_affinity) == "0";
  });
}

void plan_completions(const PlanContext& context, DesiredState& desired) {
  const Positions planned{context, desired, When::Planned};
  for (const ControllerView& view : context.views) {
    if (!view.is_ours() && view.controller->is_live()) continue;
    const unsigned needed = rq_affinity_needed(context, view, planned);
    for (const Disk& disk : view.controller->disks) {
      // A write freezes the queue on some kernels, so it is raised once and stays.
      desired.keep(disk.rq_affinity);
      if (parse_number<unsigned>(desired.present(disk.rq_affinity)).value_or(needed) < needed) {
        desired.want(disk.rq_affinity, std::to_string(needed), Reason::CompleteAtHome, {&view});
      }
    }
  }
}

}  // namespace nvmebalance
