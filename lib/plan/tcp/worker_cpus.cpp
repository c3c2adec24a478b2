#include "plan/tcp/worker_cpus.hpp"

#include <algorithm>
#include <utility>

#include "plan/domains.hpp"
#include "plan/headroom.hpp"

namespace nvmebalance {
namespace {

// Of each pair of shares, the first is to enter the mask and the second to stay in it, so that noise moves nothing.

// A domain that submits less of a queue's I/O than this would only draw its worker away from the others.
constexpr double least_share_to_enter = 0.42;
constexpr double least_share_to_stay = 0.35;
// The clusters or L3 caches in the mask must together submit this much, or the mask takes their whole nodes.
constexpr double least_cover_to_enter = 0.85;
constexpr double least_cover_to_stay = 0.6;

double value_on(const CpuRates& values, CpuId cpu) {
  const auto found = values.find(cpu);
  return found == values.end() ? 0 : found->second;
}

}  // namespace

WorkerCpusChooser::WorkerCpusChooser(const Positions& now, CpuSet held, bool may_narrow)
    : context_{now.context},
      held_{std::move(held)},
      may_narrow_{may_narrow && (context_.distances.has(Level::Cache) || context_.distances.has(Level::Cluster))} {
  if (!may_narrow_) return;
  for (const ControllerView& view : context_.views_of(FinishedBy::TcpWorker)) {
    for (const QueueLoad& load : view.queues) {
      if (load.work <= 0) continue;
      const double work = std::min(load.work, 1.0);  // a queue's worker runs on one CPU at a time
      add(work_by_submitter_, load.submitted, work / load.rate);
      if (const double handled = total(load.handled); handled > 0) add(work_by_worker_, load.handled, work / handled);
    }
  }
}

WorkerCpus WorkerCpusChooser::choose(const ControllerView& view, const QueueLoad& load) const {
  WorkerCpus chosen{.cpus = nodes_for(view, load)};
  if (chosen.cpus.intersects(load.unit_cpus) && context_.snapshot.tcp_workers.unbound) chosen.cpus &= load.unit_cpus;
  if (!may_narrow_) return chosen;

  for (const Level level : {Level::Cluster, Level::Cache}) {
    if (!context_.distances.has(level)) continue;
    const DomainShares shares{context_.distances, level, load.submitted};
    CpuSet cpus;
    std::map<DomainId, double> taken;
    const bool is_narrow = !held_.empty() && !held_.covers(chosen.cpus);
    for (const CpuId cpu : chosen.cpus) {
      const double share = shares.around(cpu);
      if (share < (is_narrow && held_.contains(cpu) ? least_share_to_stay : least_share_to_enter)) continue;
      cpus.insert(cpu);
      taken[context_.distances.domain_of(level, cpu)] = share;
    }
    double cover = 0;
    for (const auto& [domain, share] : taken) cover += share;
    const bool stays = is_narrow && held_.covers(cpus);
    if (cover < (stays ? least_cover_to_stay : least_cover_to_enter) || cpus == chosen.cpus) continue;
    if (has_room(cpus, stays ? saturated_share : roomy_share)) return {cpus, level, chosen.lacks_room};
    chosen.lacks_room = true;
  }
  return chosen;
}

CpuSet WorkerCpusChooser::nodes_for(const ControllerView& view, const QueueLoad& load) const {
  CpuSet cpus;
  const NodeShares shares = context_.shares(load.submitted);
  for (const auto& [node, share] : shares) {
    const CpuSet near = context_.nearest(view.allowed, node);
    const bool is_out = !held_.empty() && !held_.intersects(near);
    if (share >= (is_out ? least_share_to_enter : least_share_to_stay) || node == leader(shares)) cpus |= near;
  }
  return cpus;
}

bool WorkerCpusChooser::has_room(const CpuSet& cpus, double limit) const {
  double needed = 0;
  double spare = 0;
  for (const CpuId cpu : cpus) {
    needed += value_on(work_by_submitter_, cpu);
    const double other = std::max(value_on(context_.activity.cpu_busy, cpu) - value_on(work_by_worker_, cpu), 0.0);
    spare += std::max(limit - other, 0.0);
  }
  return needed < slight_work || needed <= spare;
}

}  // namespace nvmebalance
