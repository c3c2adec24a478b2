#include <fmt/format.h>

#include <algorithm>

#include "model/irq_list.hpp"
#include "plan/finisher.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// The vectors that irqbalance could move and must not. Each change of its bans makes it place all other IRQs anew, so a
// drive's writable vectors are banned together, and not one by one as we come to move them.
std::set<IrqId> vectors_to_ban(const PlanContext& context, const DesiredState& desired) {
  std::set<IrqId> irqs;
  const auto consider = [&](const Vector& vector, bool is_ours_to_place) {
    // Without our ban on a vector that we have yielded, irqbalance would undo the other person's tuning.
    if (vector.affinity && context.history.journal.yielded.contains(*vector.affinity) && !context.policy.takeover) {
      irqs.insert(vector.irq);
    }
    if (!desired.may_change(vector.affinity) || desired.is_managed(vector) != false || vector.foreign_sharers) return;
    if (is_ours_to_place || desired.is_claimed(*vector.affinity)) irqs.insert(vector.irq);
  };
  for (const ControllerView& view : context.views) {
    const bool is_placed = view.is_placeable() && !view.controller->behind_vmd;
    for (const Queue& queue : view.controller->queues) {
      if (queue.vector) consider(*queue.vector, is_placed && !queue.cpus.empty());
    }
    // A controller that resets has no vectors for a moment, and mostly gets the same numbers back.
    if (view.finisher->has_vectors() && view.is_ours() && !view.controller->name.empty() &&
        !view.controller->is_live() && view.controller->state != "dead") {
      irqs.insert(desired.bans().ours.begin(), desired.bans().ours.end());
    }
  }
  for (const auto& [name, nic] : context.snapshot.nics) {
    for (const NicVector& entry : nic.vectors) consider(entry.vector, false);
  }
  return irqs;
}

Advice durable_ban(AdviceId id, const std::string& problem) {
  return {.id = id,
          .text = problem +
                  " Add --banmod=nvme to IRQBALANCE_ARGS (/etc/default/irqbalance or "
                  "/etc/sysconfig/irqbalance), with --banirq=N for any NIC vector that we move, and restart it. A "
                  "vector banned by number counts as your own tuning, unless the policy says takeover: true."};
}

}  // namespace

void plan_bans(const PlanContext& context, DesiredState& desired, std::vector<Advice>& advice) {
  const Irqbalance& irqbalance = context.snapshot.irqbalance;
  if (!irqbalance.running) return;
  const std::set<IrqId> wanted = vectors_to_ban(context, desired);
  if (!desired.may_change(irqbalance.bans)) {
    if (wanted.empty() || (irqbalance.unresponsive && desired.bans().known)) return;
    if (irqbalance.unresponsive) {
      advice.push_back(
          {.id = "irqbalance-unreachable",
           .text = "irqbalance has not told us its bans yet, so vectors wait. It does not answer for one of its "
                   "intervals after each rescan; if this lasts, it has hung."});
      return;
    }
    advice.push_back(durable_ban("irqbalance-unreachable",
                                 "irqbalance is running, but its socket is missing or does not answer us, so no ban is "
                                 "known to be in place and it may move our vectors."));
    return;
  }

  const Bans& bans = desired.bans();
  std::vector<IrqId> by_priority{wanted.begin(), wanted.end()};
  std::ranges::stable_partition(by_priority, [&](IrqId irq) { return bans.ours.contains(irq); });
  std::set<IrqId> list = bans.theirs;
  std::size_t left_out = 0;
  for (const IrqId irq : by_priority) {
    if (!list.insert(irq).second || (left_out == 0 && fits_one_command(list))) continue;
    list.erase(irq);
    ++left_out;
  }
  desired.want(irqbalance.bans, irq_list(list), list == bans.theirs ? Reason::HandBack : Reason::KeepFromIrqbalance,
               {});
  if (left_out > 0) {
    advice.push_back(durable_ban(
        "irqbalance-list-full", fmt::format("{} of our {} vectors do not fit in the list of bans that irqbalance takes "
                                            "over its socket, so it may move them.",
                                            left_out, wanted.size())));
  }
}

}  // namespace nvmebalance
