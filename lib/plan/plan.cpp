#include "plan/plan.hpp"

#include <algorithm>

#include "plan/advice/advice.hpp"
#include "plan/advice/ranking.hpp"
#include "plan/explain.hpp"
#include "plan/finisher.hpp"
#include "plan/stages.hpp"
#include "plan/summary.hpp"

namespace nvmebalance {
namespace {

void run_stages(const PlanContext& context, DesiredState& desired, AdviceList& advice_list) {
  std::vector<PlacementRequest> requests = interrupt_requests(context, desired);
  std::ranges::move(worker_requests(context, desired), std::back_inserter(requests));
  place_requests(context, std::move(requests), desired);
  plan_network(context, desired, advice_list);
  plan_shared_workers(context, desired);
  plan_completions(context, desired);
  plan_bans(context, desired, advice_list.remedies);
}

// Until irqbalance has told us its list, any vector that we do not hold may be one that the operator has banned.
bool may_be_banned_by_operator(const PlanContext& context, const DesiredState& desired, const SettingId& id) {
  return is_interrupt_affinity(id.kind) && context.snapshot.irqbalance.unresponsive && !desired.bans().known &&
         !desired.held(id) && !context.policy.takeover;
}

// A move that is made for a gain is debounced and rate-limited. Corrections, undoing, bans and the widening of a unit
// that is short of CPU or has stopped cannot wait.
bool is_paced(const Change& change) {
  if (change.setting.kind == SettingKind::UnitCpus && change.reason == Reason::HandBack) return false;
  return !is_correction(change.reason) && change.reason != Reason::UndoHarm && change.reason != Reason::ShortOfCpu &&
         change.setting.kind != SettingKind::IrqbalanceBan;
}

bool is_held_back(const PlanContext& context, const DesiredState& desired, const Change& change) {
  const Pacing& pacing = context.history.pacing;
  // Even with `mode: observe`, a narrow unit that is short of CPU gets all CPUs again.
  const bool only_observes = context.policy.mode == Mode::Observe && change.reason != Reason::ShortOfCpu;
  return only_observes || pacing.is_backing_off(change.setting, context.now) ||
         may_be_banned_by_operator(context, desired, change.setting) ||
         (is_paced(change) && pacing.is_rate_limited(change.setting, context.now));
}

// Fills `changes`, `withheld` and `debouncing`. A change whose prerequisite is withheld waits with it.
void divide_changes(const PlanContext& context, const DesiredState& desired, Plan& plan) {
  for (Change& change : desired.changes()) {
    const bool is_free = !is_held_back(context, desired, change);
    if (is_free && is_paced(change)) plan.debouncing.insert(change.setting);
    const auto is_needed = [&](const Change& earlier) {
      return earlier.reason != Reason::HandBack && needs(change.setting, earlier.setting);
    };
    const bool must_wait = kind_of(change.setting.kind).needs && std::ranges::any_of(plan.withheld, is_needed);
    const bool goes_ahead = is_free && !must_wait &&
                            (!is_paced(change) || context.history.pacing.is_debounced(change.setting, context.now));
    (goes_ahead ? plan.changes : plan.withheld).push_back(std::move(change));
  }
}

// The disks' own statistics count too, since they show a load that no observer can.
bool is_seen_busy(const PlanContext& context, const ControllerView& view) {
  const auto seen = context.activity.controllers.find(view.controller->name);
  return view.is_busy() ||
         (seen != context.activity.controllers.end() && seen->second.throughput.both().requests >= least_busy_rate);
}

Verdict verdict_on(const PlanContext& context, const ControllerView& view, const ControllerPlan& plan, bool has_changes,
                   bool has_remedy) {
  if (has_changes) return Verdict::Fixable;
  if (has_remedy) return Verdict::NeedsOperator;
  if (view.controller->admin_only) return Verdict::Optimal;
  if (!view.is_placeable()) return plan.now.overall >= good_locality ? Verdict::Optimal : Verdict::Unknown;
  if (view.finisher->waits_for_load() && !view.activity && plan.now.overall < good_locality) return Verdict::Unknown;
  // A busy queue spans L3 caches, and either its submitters or its handler could not be seen.
  const bool has_caches = context.distances.has(Level::Cache);
  if (has_caches && !plan.now.cache && is_seen_busy(context, view)) return Verdict::Unknown;
  return plan.now.overall || plan.idle ? Verdict::Optimal : Verdict::Unknown;
}

Verdict verdict_on_host(const PlanContext& context, const Plan& plan, const AdviceList& advice_list) {
  if (!plan.changes.empty() || !plan.withheld.empty()) return Verdict::Fixable;
  if (!advice_list.remedies.empty()) return Verdict::NeedsOperator;
  if (plan.controllers.empty() && !context.snapshot.warnings.empty()) return Verdict::Unknown;
  // Controllers that are not ours to place count only if they are busy, or if there are no others.
  std::optional<Verdict> ours;
  Verdict all = Verdict::Optimal;
  for (std::size_t index = 0; index < plan.controllers.size(); ++index) {
    const ControllerView& view = context.views[index];
    const Verdict verdict = plan.controllers[index].verdict;
    all = std::max(all, verdict);
    const bool counts = (view.is_ours() && !view.controller->name.empty()) || is_seen_busy(context, view);
    if (counts) ours = std::max(ours.value_or(verdict), verdict);
  }
  return ours.value_or(all);
}

void add_verdicts(const PlanContext& context, const DesiredState& desired, const AdviceList& advice_list, Plan& plan) {
  const auto served = desired.views_served();
  std::set<std::string> at_fault = advice_list.at_fault;
  for (const Advice& advice : advice_list.remedies) at_fault.insert(advice.controller);
  for (std::size_t index = 0; index < plan.controllers.size(); ++index) {
    const ControllerView& view = context.views[index];
    plan.controllers[index].verdict = verdict_on(context, view, plan.controllers[index], served.contains(&view),
                                                 at_fault.contains(view.controller->label()));
  }
  plan.verdict = verdict_on_host(context, plan, advice_list);
}

}  // namespace

std::string_view name_of(Verdict verdict) {
  switch (verdict) {
    case Verdict::Optimal: return "optimal";
    case Verdict::Unknown: return "unknown";
    case Verdict::NeedsOperator: return "needs-operator";
    case Verdict::Fixable: return "fixable";
  }
  return {};
}

std::string_view name_of(Part part) {
  switch (part) {
    case Part::Interrupt: return "interrupt";
    case Part::Completion: return "completion";
    case Part::Worker: return "worker";
    case Part::Receive: return "receive";
    case Part::Arrival: return "arrival";
  }
  return {};
}

std::set<SettingId> Plan::wanted() const {
  std::set<SettingId> settings;
  for (const Change& change : changes) settings.insert(change.setting);
  for (const Change& change : withheld) settings.insert(change.setting);
  return settings;
}

Plan make_plan(const Snapshot& snapshot, const Activity& activity, const Policy& policy, const History& history,
               Time now) {
  const PlanContext context{snapshot, activity, policy, history, now};
  DesiredState desired{context};
  AdviceList advice_list;
  run_stages(context, desired, advice_list);

  Plan plan{.units = place_units(context, desired)};
  plan.depends_on_load = !plan.units.empty();
  divide_changes(context, desired, plan);

  const Positions after{context, desired, When::Planned};
  for (const ControllerView& view : context.views) {
    const Locality& planned = plan.controllers.emplace_back(summarise(context, desired, view)).planned;
    plan.depends_on_load =
        plan.depends_on_load || (view.is_placeable() && view.finisher->depends_on_load(context, desired, view));
    view.finisher->advise(context, desired, view, planned, advice_list);
    advise_on_domains(after, view, plan.controllers.back(), advice_list);
    advise_on_use(context, desired, view, planned, advice_list);
  }
  add_data_locality(context, plan.controllers);
  advise_on_submitters(context, desired, plan.controllers, advice_list);
  advise_on_units(plan.units, advice_list);

  Overload overload = find_overload({context, desired, When::Now});
  // An overload may end with no further change, if a vector was moved and has not fired since.
  const bool stays_clear = overload.cpus.empty() && plan.changes.empty() && plan.withheld.empty();
  const Overload overload_left = stays_clear ? overload : find_overload(after);
  advise_on_fabric(context, desired, overload_left, advice_list);
  advise_on_overload(context, overload_left, advice_list);
  plan.overloaded = std::move(overload.cpus);
  plan.has_room = std::move(overload.room);

  add_verdicts(context, desired, advice_list, plan);
  plan.advice = ranked(std::move(advice_list.remedies), std::move(advice_list.remarks));
  explain_changes(context, desired, plan);
  return plan;
}

}  // namespace nvmebalance
