#include <fmt/core.h>

#include <algorithm>

#include "machine/irq_list.hpp"
#include "plan/stages.hpp"

namespace nvmebalance {
namespace {

// The vectors that irqbalance could move and must not. Each ban makes it move everything else anew, so a drive's
// writable vectors are banned together, and not one by one as we come to move them.
std::set<IrqId> vectors_to_ban(const Situation& situation, const Wishes& wishes) {
  std::set<IrqId> irqs;
  const auto consider = [&](const Vector& vector, bool is_in_our_care) {
    // Without our ban on a vector that we have yielded, irqbalance would undo the other person's tuning.
    if (vector.affinity && situation.history.ledger.yielded.contains(*vector.affinity) && !situation.policy.takeover) {
      irqs.insert(vector.irq);
    }
    if (!wishes.may_change(vector.affinity) || wishes.is_managed(vector) != false || vector.foreign_sharers) return;
    if (is_in_our_care || wishes.is_claimed(*vector.affinity)) irqs.insert(vector.irq);
  };
  for (const Subject& subject : situation.subjects) {
    const bool is_placed = subject.is_placeable() && !subject.controller->behind_vmd;
    for (const Queue& queue : subject.controller->queues) {
      if (queue.vector) consider(*queue.vector, is_placed && !queue.cpus.empty());
    }
    // A controller that resets has no vectors for a moment, and mostly gets the same numbers back.
    if (subject.is_pcie() && subject.is_ours() && !subject.controller->name.empty() && !subject.controller->is_live() &&
        subject.controller->state != "dead") {
      irqs.insert(wishes.bans().ours.begin(), wishes.bans().ours.end());
    }
  }
  for (const auto& [name, nic] : situation.snapshot.nics) {
    for (const NicVector& entry : nic.vectors) consider(entry.vector, false);
  }
  return irqs;
}

Advice durable_ban(std::string_view id, const std::string& problem) {
  return {.id = std::string{id},
          .text = problem +
                  " Add --banmod=nvme to IRQBALANCE_ARGS (/etc/default/irqbalance or "
                  "/etc/sysconfig/irqbalance), with --banirq=N for any NIC vector that we move, and restart it. A "
                  "vector banned by number counts as your own tuning, unless the policy says takeover: true."};
}

}  // namespace

void plan_bans(const Situation& situation, Wishes& wishes, std::vector<Advice>& advice) {
  const Irqbalance& irqbalance = situation.snapshot.irqbalance;
  if (!irqbalance.running) return;
  const std::set<IrqId> wanted = vectors_to_ban(situation, wishes);
  if (!wishes.may_change(irqbalance.bans)) {
    if (wanted.empty() || (irqbalance.deaf && wishes.bans().known)) return;
    if (irqbalance.deaf) {
      advice.push_back({.id = "irqbalance-unreachable",
                        .text = "irqbalance has not told us its bans yet, so vectors wait. It is deaf for one of its "
                                "intervals after each rescan; if this lasts, it has hung."});
      return;
    }
    advice.push_back(durable_ban("irqbalance-unreachable",
                                 "irqbalance is running, but its socket is missing or does not answer us, so no ban is "
                                 "known to be in place and it may move our vectors."));
    return;
  }

  const Bans& bans = wishes.bans();
  std::vector<IrqId> by_priority{wanted.begin(), wanted.end()};
  std::ranges::stable_partition(by_priority, [&](IrqId irq) { return bans.ours.contains(irq); });
  std::set<IrqId> list = bans.theirs;
  std::size_t left_out = 0;
  for (const IrqId irq : by_priority) {
    if (!list.insert(irq).second || (left_out == 0 && fits_one_command(list))) continue;
    list.erase(irq);
    ++left_out;
  }
  wishes.want(irqbalance.bans, irq_list(list), list == bans.theirs ? Reason::HandBack : Reason::KeepFromIrqbalance, {});
  if (left_out > 0) {
    advice.push_back(durable_ban(
        "irqbalance-list-full", fmt::format("{} of our {} vectors do not fit in the list of bans that irqbalance takes "
                                            "over its socket, so it may move them.",
                                            left_out, wanted.size())));
  }
}

}  // namespace nvmebalance
