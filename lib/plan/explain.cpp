#include "plan/explain.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "model/irq_list.hpp"
#include "plan/desired_state.hpp"
#include "plan/tcp/nic_use.hpp"

namespace nvmebalance {
namespace {

bool has_a_vector_in(const Controller& controller, const std::set<IrqId>& irqs) {
  return std::ranges::any_of(controller.queues,
                             [&](const Queue& queue) { return queue.vector && irqs.contains(queue.vector->irq); });
}

class Explainer {
 public:
  Explainer(const PlanContext& context, const DesiredState& desired, const Plan& plan)
      : context_{context}, plan_{plan} {
    for (std::size_t index = 0; index < context.views.size(); ++index) {
      positions_.emplace(context.views[index].controller->name, index);
    }
    for_each_vector(context.snapshot, [&](const Vector& vector) {
      if (vector.affinity && !desired.is_managed(vector).has_value()) untried_.insert(*vector.affinity);
    });
  }

  void explain(Change& change) const {
    Explanation& explanation = change.explanation;
    const std::vector names =
        change.controller.empty() ? controllers_sharing(context_.snapshot, change) : std::vector{change.controller};
    if (change.controller.empty()) explanation.controllers = names;
    explanation.may_be_refused = change.setting.kind == SettingKind::IrqAffinity && untried_.contains(change.setting);

    WeightedMean before, after;
    DesiredState::Views views;
    for (const std::string& name : names) {
      const std::size_t position = positions_.at(name);
      const ControllerView& view = *views.emplace_back(&context_.views[position]);
      const ControllerPlan& its = plan_.controllers[position];
      if (!its.now.overall || !its.planned.overall) continue;
      before.add(*its.now.overall, std::max(view.rate, 1.0));
      after.add(*its.planned.overall, std::max(view.rate, 1.0));
    }
    explanation.locality_before = before.value();
    explanation.locality_after = after.value();
    if (change.reason == Reason::HandBack) explanation.cause = why_handed_back(change.setting, views);
  }

 private:
  [[nodiscard]] std::string_view why_handed_back(const SettingId& id, const DesiredState::Views& views) const {
    if (context_.history.lapsed.contains(id))
      return "a CPU has come back online, after which it must be written afresh";
    if (id.kind == SettingKind::IrqbalanceBan) return "we no longer place any vector that irqbalance could move";
    const Owner owner = kind_of(id.kind).owner;
    if (views.empty())
      return owner == Owner::Controller ? "its controller has gone" : "no NVMe-TCP controller uses it any more";
    if (std::ranges::none_of(views, &ControllerView::is_ours)) return "the policy says strategy: ignore";
    if (owner == Owner::Nic || id.kind == SettingKind::RfsTable) {
      if (context_.policy.network == NetworkUse::Off) return "the policy says network: off";
      const auto nic = context_.snapshot.nics.find(id.device);
      if (nic == context_.snapshot.nics.end()) return "no NIC that we steer needs it any more";
      if (context_.policy.network == NetworkUse::Auto && traffic_of(context_, nic->second) == NicUse::MostlyOther) {
        return "the NIC now mostly carries other traffic than NVMe-TCP";
      }
    }
    if (std::ranges::none_of(views, &ControllerView::is_placeable))
      return "its controller is not live, or has no allowed CPU";
    return "the placement that is wanted now does without it";
  }

  const PlanContext& context_;
  const Plan& plan_;
  std::map<std::string_view, std::size_t> positions_;  // in the context's views, by name
  std::set<SettingId> untried_;                        // vectors that may or may not be managed
};

}  // namespace

void explain_changes(const PlanContext& context, const DesiredState& desired, Plan& plan) {
  if (plan.changes.empty() && plan.withheld.empty()) return;
  const Explainer explainer{context, desired, plan};
  for (Change& change : plan.changes) explainer.explain(change);
  for (Change& change : plan.withheld) explainer.explain(change);
}

std::vector<std::string> controllers_sharing(const Snapshot& snapshot, const Change& change) {
  const SettingId& id = change.setting;
  std::set<IrqId> irqs;
  if (id.kind == SettingKind::IrqbalanceBan) {
    const std::set<IrqId> from = irqs_in(change.from), to = irqs_in(change.to);
    std::ranges::set_symmetric_difference(from, to, std::inserter(irqs, irqs.end()));
  }
  const auto is_on_nic = [&](const Controller& controller, const auto& is_it) {
    return controller.connection && std::ranges::any_of(controller.connection->ports, is_it);
  };
  const auto has_changed_ban = [&](const std::string& port) {
    const auto nic = snapshot.nics.find(port);
    return nic != snapshot.nics.end() && std::ranges::any_of(nic->second.vectors, [&](const NicVector& entry) {
             return irqs.contains(entry.vector.irq);
           });
  };
  const auto bears_on = [&](const Controller& controller) {
    if (id.kind == SettingKind::IrqbalanceBan)
      return has_a_vector_in(controller, irqs) || is_on_nic(controller, has_changed_ban);
    switch (kind_of(id.kind).owner) {
      case Owner::Controller: return controller.key == id.device;
      case Owner::Nic: return is_on_nic(controller, [&](const std::string& port) { return port == id.device; });
      case Owner::Unit: return false;
      case Owner::Host: break;
    }
    return controller.finished_by() == FinishedBy::TcpWorker;
  };
  std::vector<std::string> names;
  for (const Controller& controller : snapshot.controllers) {
    if (!controller.name.empty() && bears_on(controller)) names.push_back(controller.name);
  }
  return names;
}

}  // namespace nvmebalance
