#include <fmt/format.h>

#include <utility>

#include "base/text.hpp"
#include "plan/advice/advice.hpp"
#include "plan/stages.hpp"
#include "plan/tcp/nic_planner.hpp"
#include "plan/tcp/nic_use.hpp"

namespace nvmebalance {
namespace {

void advise_on(const NicPlanner& planner, AdviceId id, const std::string& text, std::vector<Advice>& advice) {
  for (const ControllerView* view : planner.remote()) advice.push_back({view->controller->name, id, text});
}

void advise_on_other_cache(const NicPlanner& planner, const std::string& name, std::vector<Advice>& advice) {
  for (const ControllerView* view : planner.stuck_in_other_cache()) {
    advice.push_back({view->controller->name, "other-cache",
                      fmt::format("The receive path of {} is in another L3 cache, and RFS cannot be used here to move "
                                  "it. Steer the controller's connections to NIC queues whose interrupts fire beside "
                                  "the load (ethtool -N).",
                                  name)});
  }
}

// What steering a NIC has left wrong, and its side effect.
void advise_after_steering(const Nic& nic, const NicPlanner& planner, AdviceList& advice_list) {
  const std::string name = printable(nic.name);
  for (const ControllerView* view : planner.remote()) {
    if (!planner.arrives_remotely(*view, When::Planned)) continue;
    advice_list.remedies.push_back(
        {view->controller->name, "arrival-remote",
         fmt::format("Its replies interrupt another node as they arrive on {}. {}", name, planner.obstacle())});
  }
  if (!nic.steering.has_arfs || !planner.uses_rfs()) return;
  advice_list.remarks.push_back(
      {.id = "arfs",
       .text = fmt::format("{} has its ntuple feature on, so RFS switches on aRFS too: the NIC itself then steers all "
                           "its flows, not only ours. To prevent that, set network: off.",
                           name)});
}

void plan_nic(const PlanContext& context, const Nic& nic, DesiredState& desired, AdviceList& advice_list) {
  std::vector<Advice>& advice = advice_list.remedies;
  DesiredState::Views users;
  bool is_in_use = false;
  for (const ControllerView& view : context.views) {
    if (!view.is_ours() || !uses(view, nic)) continue;
    is_in_use = true;
    if (view.is_placeable()) users.push_back(&view);
  }
  if (!is_in_use) return;

  NicPlanner planner{context, desired, nic, std::move(users)};
  const std::string name = printable(nic.name);
  const NicUse traffic = context.policy.network == NetworkUse::Always ? NicUse::MostlyNvme : traffic_of(context, nic);
  if (context.policy.network != NetworkUse::Off && traffic == NicUse::MostlyNvme && !planner.is_tuned_by_others()) {
    if (!planner.steer()) advise_on_other_cache(planner, name, advice);
    expect_arrivals(context, desired, nic);
    return advise_after_steering(nic, planner, advice_list);
  }
  if (context.policy.network != NetworkUse::Off && traffic != NicUse::MostlyOther) planner.keep();
  expect_arrivals(context, desired, nic);
  advise_on_other_cache(planner, name, advice);
  if (context.policy.network == NetworkUse::Off) {
    return advise_on(
        planner, "network-off",
        fmt::format("The receive path of {} is {}, and the policy says network: off.", name, planner.place()), advice);
  }
  if (traffic == NicUse::MostlyOther) {
    return advise_on(planner, "nic-shared",
                     fmt::format("The receive path is {}, but {} mostly carries other traffic, so it is "
                                 "left alone. To steer it all the same, set network: always.",
                                 planner.place(), name),
                     advice);
  }
  if (planner.is_tuned_by_others()) {
    return advise_on(planner, "nic-tuned",
                     fmt::format("The receive path is {}, but somebody has set RPS or RFS on {}, so it is "
                                 "left alone. To override that, set takeover: true.",
                                 planner.place(), name),
                     advice);
  }
  advise_on(planner, "nic-shared",
            fmt::format("The receive path is {}, but NVMe-TCP is not seen to be most of the traffic of "
                        "{}, so it is left alone. To steer it all the same, set network: always.",
                        planner.place(), name),
            advice);
}

}  // namespace

void plan_network(const PlanContext& context, DesiredState& desired, AdviceList& advice_list) {
  for (const auto& [name, nic] : context.snapshot.nics) {
    if (!nic.is_loopback) plan_nic(context, nic, desired, advice_list);
  }
}

}  // namespace nvmebalance
