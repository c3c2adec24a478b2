#include "plan/plan.hpp"

#include <algorithm>

#include "plan/advice.hpp"
#include "plan/dependence.hpp"
#include "plan/stages.hpp"
#include "plan/summary.hpp"

namespace nvmebalance {
namespace {

void run_stages(const Situation& situation, Wishes& wishes, Counsel& counsel) {
  std::vector<Mover> movers = interrupt_movers(situation, wishes);
  std::ranges::move(worker_movers(situation, wishes), std::back_inserter(movers));
  place_movers(situation, std::move(movers), wishes);
  plan_shared_workers(situation, wishes);
  plan_network(situation, wishes, counsel.remedies);
  plan_completions(situation, wishes);
  plan_bans(situation, wishes, counsel.remedies);
}

// Until irqbalance has told us its list, any vector that we do not hold may be one that the operator has banned.
bool may_be_theirs(const Situation& situation, const Wishes& wishes, const SettingId& id) {
  return is_interrupt_affinity(id.kind) && situation.snapshot.irqbalance.deaf && !wishes.bans().known &&
         !wishes.holding(id) && !situation.policy.takeover;
}

// A move that is made for a gain must have lasted, and must not come too often.
bool is_paced(const Change& change) {
  return !is_correction(change.reason) && change.reason != Reason::UndoHarm &&
         change.setting.kind != SettingKind::IrqbalanceBan;
}

bool is_held_back(const Situation& situation, const Wishes& wishes, const Change& change) {
  const Pacing& pacing = situation.history.pacing;
  return situation.policy.mode == Mode::Observe || pacing.failed_lately(change.setting, situation.now) ||
         may_be_theirs(situation, wishes, change.setting) ||
         (is_paced(change) && pacing.moved_too_often(change.setting, situation.now));
}

Verdict verdict_on(const Subject& subject, const ControllerPlan& plan, bool has_changes, const Counsel& counsel) {
  const auto is_for_it = [&](const Advice& advice) { return advice.controller == subject.controller->label(); };
  if (has_changes) return Verdict::Fixable;
  if (std::ranges::any_of(counsel.remedies, is_for_it)) return Verdict::NeedsOperator;
  if (subject.controller->admin_only) return Verdict::Optimal;
  if (!subject.is_placeable()) return plan.now.overall >= good_locality ? Verdict::Optimal : Verdict::Unknown;
  if (subject.is_tcp() && !subject.activity && plan.now.overall < good_locality) return Verdict::Unknown;
  return plan.now.overall || plan.idle ? Verdict::Optimal : Verdict::Unknown;
}

Verdict verdict_on_host(const Situation& situation, const Plan& plan, const Counsel& counsel) {
  if (!plan.changes.empty() || !plan.withheld.empty()) return Verdict::Fixable;
  if (!counsel.remedies.empty()) return Verdict::NeedsOperator;
  if (plan.controllers.empty() && !situation.snapshot.warnings.empty()) return Verdict::Unknown;
  // Controllers that are not ours to place count only if there are no others.
  std::optional<Verdict> ours;
  Verdict all = Verdict::Optimal;
  for (std::size_t index = 0; index < plan.controllers.size(); ++index) {
    const Subject& subject = situation.subjects[index];
    const Verdict verdict = plan.controllers[index].verdict;
    all = std::max(all, verdict);
    if (subject.is_ours() && !subject.controller->name.empty()) ours = std::max(ours.value_or(verdict), verdict);
  }
  return ours.value_or(all);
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
  const Situation situation{snapshot, activity, policy, history, now};
  Wishes wishes{situation};
  Counsel counsel;
  run_stages(situation, wishes, counsel);

  Plan plan{.depends_on_load = depends_on_load(situation, wishes)};
  for (Change& change : wishes.changes()) {
    const bool is_free = !is_held_back(situation, wishes, change);
    if (is_free && is_paced(change)) plan.ripening.insert(change.setting);
    const bool goes_ahead = is_free && (!is_paced(change) || history.pacing.has_lasted(change.setting, now));
    (goes_ahead ? plan.changes : plan.withheld).push_back(std::move(change));
  }
  for (const Subject& subject : situation.subjects) {
    const Locality& planned = plan.controllers.emplace_back(summarise(situation, wishes, subject)).planned;
    if (subject.is_pcie()) advise_on_pcie(situation, wishes, subject, planned, counsel);
    if (subject.is_tcp()) advise_on_tcp(situation, wishes, subject, planned, counsel);
    advise_on_use(situation, wishes, subject, planned, counsel);
  }
  advise_on_fabric(situation, wishes, counsel);

  const auto served = wishes.subjects_served();
  for (std::size_t index = 0; index < plan.controllers.size(); ++index) {
    const Subject& subject = situation.subjects[index];
    plan.controllers[index].verdict = verdict_on(subject, plan.controllers[index], served.contains(&subject), counsel);
  }
  plan.verdict = verdict_on_host(situation, plan, counsel);
  plan.advice = std::move(counsel.remedies);
  std::ranges::move(counsel.remarks, std::back_inserter(plan.advice));
  return plan;
}

}  // namespace nvmebalance
