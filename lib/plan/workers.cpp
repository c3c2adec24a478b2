#include <algorithm>

#include "plan/locality.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// A node that submits less of a queue's I/O than this would only draw its worker away from the others.
constexpr double least_share_for_workers = 0.35;

// The allowed CPUs that a controller's workers should have; empty if it has no need just now.
CpuSet cpus_for_workers(const Situation& situation, const Subject& subject) {
  if (subject.strategy == Strategy::Device && subject.home) return situation.nearest(subject.allowed, *subject.home);
  if (subject.strategy == Strategy::Spread) return subject.allowed;
  CpuSet cpus;
  for (const QueueLoad& load : subject.queues) {
    if (!load.is_busy()) continue;
    const NodeShares shares = situation.shares(load.submitted);
    for (const auto& [node, share] : shares) {
      if (share >= least_share_for_workers || node == leader(shares)) cpus |= situation.nearest(subject.allowed, node);
    }
  }
  return cpus;
}

// What the TCP controllers together ask of the levers that they share.
struct Demand {
  Wishes::Subjects subjects;  // those with a need
  Wishes::Subjects all;
  CpuSet needed, allowed;
  bool is_unmet = false;
  Reason reason = Reason::FollowSubmitters;
};

Demand demand_of(const Situation& situation, const Positions& now) {
  Demand demand;
  Wishes::Subjects sharers;
  for (const Subject& subject : situation.subjects) {
    if (!subject.is_tcp() || !subject.controller->is_live()) continue;
    sharers.push_back(&subject);
    if (!subject.is_placeable()) {
      // Its workers live under the same mask, so that must not shut them out of the nodes that it uses.
      demand.needed |= situation.nearest(subject.allowed, cpus_of(subject.submitted));
      continue;
    }
    const CpuSet cpus = cpus_for_workers(situation, subject);
    demand.all.push_back(&subject);
    demand.needed |= cpus;
    if (cpus.empty()) continue;
    demand.subjects.push_back(&subject);

    const auto goal = [&](const QueueLoad& load) { return worker_goal(situation, subject, load); };
    const auto worker = [&](const QueueLoad& load) { return now.handler(subject, load); };
    if (subject.strategy == Strategy::Device && subject.home) {
      demand.is_unmet = true;
      demand.reason = Reason::DeviceNode;
    } else if (shortfall(situation, subject, goal, worker) > notable_shortfall) {
      demand.is_unmet = true;
    }
  }
  demand.allowed = situation.allowed_in_common(sharers);
  demand.needed &= demand.allowed;
  return demand;
}

void plan_workqueue(const Situation& situation, const Demand& demand, const Positions& now, Wishes& wishes) {
  const TcpWorkers& workers = situation.snapshot.tcp_workers;
  const CpuSet& allowed = demand.allowed;
  const CpuSet& needed = demand.needed;
  const CpuSet mask = now.worker_mask();

  // The mask narrows only while somebody is remote, so a controller that pauses does not lose its node.
  const bool shuts_out = wishes.holding(*workers.cpus) && !mask.covers(needed);
  if ((demand.is_unmet || shuts_out) && !needed.empty()) {
    wishes.want(workers.cpus, needed.list(), demand.reason, demand.subjects);
  } else if (!allowed.covers(mask)) {
    const CpuSet rest = mask.intersects(allowed) ? mask & allowed : situation.nearest(allowed, mask);
    wishes.want(workers.cpus, (rest | needed).list(), Reason::CpuNotAllowed, demand.all);
  }
  // Each run then stays on the node that woke it, which is how one mask serves loads on several nodes.
  if (demand.is_unmet) {
    wishes.want(workers.scope, "numa", demand.reason, demand.subjects);
    wishes.want(workers.strict, "1", demand.reason, demand.subjects);
  }
}

Mover worker_mover(const Situation& situation, const Wishes& wishes, const Subject& subject, const QueueLoad& load) {
  const bool follows = load.is_busy() && subject.strategy != Strategy::Spread;
  Mover mover{.setting = load.queue->io_cpu, .served = {&subject}};
  Task& task = mover.task;
  task = {
      .at = {*load.queue->worker}, .rate = follows ? load.rate : 0, .submitted = follows ? load.submitted : CpuRates{}};
  if (!situation.policy.irreversible || !subject.is_placeable() || !mover.setting) return mover;

  const bool stays_home = subject.strategy == Strategy::Device && subject.home;
  task.candidates = stays_home ? situation.nearest(subject.allowed, *subject.home) : subject.allowed;
  if (!task.candidates.covers(task.at)) {
    task.freedom = Task::Freedom::Displaced;
    mover.reason = subject.allowed.covers(task.at) ? Reason::DeviceNode : Reason::CpuNotAllowed;
    if (!follows && !load.cpus.empty()) task.candidates = situation.nearest(task.candidates, load.cpus);
  } else if (follows) {
    // The first write cannot be undone, so only another node is reason enough for it.
    task.freedom = wishes.holding(*mover.setting) ? Task::Freedom::Free : Task::Freedom::AcrossNodes;
  }
  return mover;
}

}  // namespace

CpuRates worker_goal(const Situation& situation, const Subject& subject, const QueueLoad& load) {
  if (subject.strategy == Strategy::Spread) return {};
  if (subject.strategy == Strategy::Device && subject.home) {
    return evenly(situation.nearest(subject.allowed, *subject.home));
  }
  CpuRates goal;
  for (const auto& [cpu, rate] : load.submitted) {
    add(goal, evenly(subject.allowed.contains(cpu) ? CpuSet{cpu} : situation.nearest(subject.allowed, CpuSet{cpu})),
        rate);
  }
  return goal;
}

std::vector<Mover> worker_movers(const Situation& situation, const Wishes& wishes) {
  std::vector<Mover> movers;
  if (situation.snapshot.tcp_workers.unbound) return movers;
  for (const Subject& subject : situation.subjects) {
    for (const QueueLoad& load : subject.queues) {
      if (!subject.is_tcp() || !load.queue->worker || load.is_admin()) continue;
      movers.push_back(worker_mover(situation, wishes, subject, load));
    }
  }
  return movers;
}

void plan_shared_workers(const Situation& situation, Wishes& wishes) {
  const auto is_our_tcp = [](const Subject& subject) { return subject.is_tcp() && subject.is_ours(); };
  if (std::ranges::none_of(situation.subjects, is_our_tcp)) return;
  const TcpWorkers& workers = situation.snapshot.tcp_workers;
  for (const auto& setting : {workers.cpus, workers.scope, workers.strict, workers.cpu_affinity_list}) {
    wishes.keep(setting);
  }

  const Positions now{situation, wishes, When::Now};
  const Demand demand = demand_of(situation, now);
  if (demand.all.empty()) return;
  if (workers.unbound && workers.cpus) {
    plan_workqueue(situation, demand, now, wishes);
  } else if (demand.is_unmet) {
    wishes.want(workers.cpu_affinity_list, demand.needed.list(), demand.reason, demand.subjects);
  }
}

}  // namespace nvmebalance
