#pragma once

#include <vector>

#include "plan/context.hpp"
#include "plan/desired_state.hpp"
#include "plan/positions.hpp"
#include "plan/solver.hpp"

namespace nvmebalance {

struct AdviceList;

// A task, and the setting that puts it on a CPU.
struct PlacementRequest {
  Task task;
  std::optional<SettingId> setting;
  Reason reason = Reason::FollowSubmitters;  // if it has to move
  DesiredState::Views served;
};

// Keeps a request's work on the CPUs of the services or virtual machines that submit it, if it may go there.
void keep_to_units(PlacementRequest& request, const CpuSet& unit_cpus);

// The stages of a plan, in their order. Each sees the values that those before it have put in the DesiredState.

// PCIe vectors and their threads.
[[nodiscard]] std::vector<PlacementRequest> interrupt_requests(const PlanContext& context, DesiredState& desired);
// Bound TCP workers, which are fixed unless the kernel offers io_cpu or our kernel module is loaded.
[[nodiscard]] std::vector<PlacementRequest> worker_requests(const PlanContext& context, DesiredState& desired);
// Places all the requests at once, since they compete for the same CPUs.
void place_requests(const PlanContext& context, std::vector<PlacementRequest> requests, DesiredState& desired);

// The NICs that carry NVMe-TCP: their rules, RSS slots, vectors, RFS, RPS and XPS.
void plan_network(const PlanContext& context, DesiredState& desired, AdviceList& advice_list);
// The settings that all TCP workers share: the unbound workqueue, or cpu_affinity_list.
void plan_shared_workers(const PlanContext& context, DesiredState& desired);
// rq_affinity, for requests that are still handled on another node or L3 than their submitter's.
void plan_completions(const PlanContext& context, DesiredState& desired);
// The CPUs of the units that the policy lists.
[[nodiscard]] std::vector<UnitPlan> place_units(const PlanContext& context, DesiredState& desired);
// The list of IRQs that irqbalance must leave alone.
void plan_bans(const PlanContext& context, DesiredState& desired, std::vector<Advice>& advice);

// The setting that places a vector's handler: its mask, or for a managed one its CPU, or else its thread.
[[nodiscard]] const std::optional<SettingId>& vector_lever(const DesiredState& desired, const ControllerView& view,
                                                           const Vector& vector);
// The setting that places a bound worker, if there is one that the policy allows.
[[nodiscard]] const std::optional<SettingId>& worker_lever(const Policy& policy, const Queue& queue);
// Whether a disk of the controller has an rq_affinity of 0 that we could raise.
[[nodiscard]] bool may_send_completions_home(const DesiredState& desired, const ControllerView& view);
// Where a TCP queue's worker should run: beside its submitters, or where the strategy says. Empty if anywhere.
[[nodiscard]] CpuRates worker_goal(const PlanContext& context, const ControllerView& view, const QueueLoad& load);
// Whether a notable share of the controller's workers is in another domain than that goal.
[[nodiscard]] bool has_remote_worker(const Positions& positions, const ControllerView& view, Level level = Level::Node);

}  // namespace nvmebalance
