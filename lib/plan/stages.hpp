#pragma once

#include <vector>

#include "plan/placement.hpp"
#include "plan/situation.hpp"
#include "plan/wishes.hpp"

namespace nvmebalance {

// A task, and the setting that puts it on a CPU.
struct Mover {
  Task task;
  std::optional<SettingId> setting;
  Reason reason = Reason::FollowSubmitters;  // if it has to move
  Wishes::Subjects served;
};

// The stages of a plan, in their order. Each sees the wishes of those before it.

// PCIe vectors and their threads.
[[nodiscard]] std::vector<Mover> interrupt_movers(const Situation& situation, Wishes& wishes);
// Bound TCP workers, which are fixed unless the kernel offers io_cpu.
[[nodiscard]] std::vector<Mover> worker_movers(const Situation& situation, const Wishes& wishes);
// Places them all at once, since they crowd the same CPUs.
void place_movers(const Situation& situation, std::vector<Mover> movers, Wishes& wishes);

void plan_shared_workers(const Situation& situation, Wishes& wishes);
void plan_network(const Situation& situation, Wishes& wishes, std::vector<Advice>& advice);
void plan_completions(const Situation& situation, Wishes& wishes);
void plan_bans(const Situation& situation, Wishes& wishes, std::vector<Advice>& advice);

// Where a TCP queue's worker should run: beside its submitters, or where the strategy says. Empty if anywhere.
[[nodiscard]] CpuRates worker_goal(const Situation& situation, const Subject& subject, const QueueLoad& load);

}  // namespace nvmebalance
