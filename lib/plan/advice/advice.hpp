#pragma once

#include <set>
#include <string>
#include <vector>

#include "plan/overload.hpp"
#include "plan/positions.hpp"

namespace nvmebalance {

// What only an operator can do.
struct AdviceList {
  std::vector<Advice> remedies;    // the placement stays wrong without them
  std::vector<Advice> remarks;     // other possible causes of slow I/O, which do not affect the verdict
  std::set<std::string> at_fault;  // the controllers that a remedy for the whole host is about
};

// Below this, the locality that a plan leaves calls for a remedy.
constexpr double good_locality = 0.85;

// The CPUs whose own queues finish their I/O on their node, or could be made to. Isolated ones are left out.
[[nodiscard]] CpuSet well_served_cpus(const Positions& planned, const ControllerView& view);
// Where a load should run if the work that finishes it cannot come to it: on CPUs that are beside their own handlers,
// for each busy controller of its volumes, and of those the nearest to the device. Empty if no CPU is.
[[nodiscard]] CpuSet cpus_to_run_on(const Positions& planned, const ControllerView& view);
// The same as a sentence.
[[nodiscard]] std::string where_to_run(const Positions& planned, const ControllerView& view);

// For any transport: the policy, and other people's tuning.
void advise_on_use(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                   const Locality& planned, AdviceList& advice_list);
// Where the load could run to be nearer. `plans` has one for each of the context's views.
void advise_on_submitters(const PlanContext& context, const DesiredState& desired,
                          std::span<const ControllerPlan> plans, AdviceList& advice_list);
// Adds the steps that would bring the service behind a remote load onto `near`, if one service is behind it.
[[nodiscard]] Advice with_steps_for_the_service(Advice advice, const PlanContext& context, const ControllerView& view,
                                                const CpuSet& near);
// Why a unit that the policy lists is not placed.
void advise_on_units(std::span<const UnitPlan> units, AdviceList& advice_list);
// Work that stays in another L3 or cluster than its submitters, or outside the CPUs of their unit.
void advise_on_domains(const Positions& planned, const ControllerView& view, const ControllerPlan& plan,
                       AdviceList& advice_list);
// The overload that the plan leaves.
void advise_on_overload(const PlanContext& context, const Overload& overload, AdviceList& advice_list);
// What shows only across several fabrics controllers.
void advise_on_fabric(const PlanContext& context, const DesiredState& desired, const Overload& overload,
                      AdviceList& advice_list);

}  // namespace nvmebalance
