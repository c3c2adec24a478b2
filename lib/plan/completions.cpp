#include "base/text.hpp"
#include "plan/locality.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// The least rq_affinity that sends this controller's remote completions home: 0 if too few are, or if none helps.
unsigned rq_affinity_needed(const Situation& situation, const Subject& subject, const Positions& planned) {
  const Snapshot& snapshot = situation.snapshot;
  if (!subject.is_placeable() || !subject.is_busy() || snapshot.forced_irq_threads) return 0;
  double remote = 0;
  double remote_in_one_cache = 0;
  for (const QueueLoad& load : subject.queues) {
    if (load.rate <= 0 || load.queue->polled) continue;
    if (snapshot.lone_cpu_queues_end_inline && load.queue->cpus.size() == 1) continue;
    CpuRates handler = planned.handler(subject, load);
    if (handler.empty() && load.queue->vector) handler = evenly(planned.of(*load.queue->vector));
    if (handler.empty() || load.submitted.empty()) continue;
    const double rate = load.rate * (1 - overlap(situation.shares(load.submitted), situation.shares(handler)));
    remote += rate;
    if (nodes_share_a_cache(situation.processors, cpus_of(load.submitted), cpus_of(handler)))
      remote_in_one_cache += rate;
  }
  // 2 costs the batching of every completion that it redirects, so it is only for where 1 does nothing.
  if (remote_in_one_cache > notable_shortfall * subject.rate) return 2;
  return remote > notable_shortfall * subject.rate ? 1 : 0;
}

}  // namespace

void plan_completions(const Situation& situation, Wishes& wishes) {
  const Positions planned{situation, wishes, When::Planned};
  for (const Subject& subject : situation.subjects) {
    if (!subject.is_ours() && subject.controller->is_live()) continue;
    const unsigned needed = rq_affinity_needed(situation, subject, planned);
    for (const Disk& disk : subject.controller->disks) {
      // A write freezes the queue on some kernels, so it is raised once and stays.
      wishes.keep(disk.rq_affinity);
      if (parse_number<unsigned>(wishes.present(disk.rq_affinity)).value_or(needed) < needed) {
        wishes.want(disk.rq_affinity, std::to_string(needed), Reason::CompleteAtHome, {&subject});
      }
    }
  }
}

}  // namespace nvmebalance
