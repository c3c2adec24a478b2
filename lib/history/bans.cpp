#include "history/bans.hpp"

#include "machine/irq_list.hpp"

namespace nvmebalance {
namespace {

std::set<IrqId> irqs_in(std::string_view list) { return parse_irq_list(list).value_or(std::set<IrqId>{}); }

Bans divide_bans(const Holding& holding, std::string_view present) {
  std::set<IrqId> sent = irqs_in(holding.written);
  sent.merge(irqs_in(holding.intended.value_or("")));
  const std::set<IrqId> theirs = irqs_in(holding.original);
  Bans bans;
  for (const IrqId irq : irqs_in(present)) {
    (sent.contains(irq) && !theirs.contains(irq) ? bans.ours : bans.theirs).insert(irq);
  }
  return bans;
}

const Holding* ban_holding(const Ledger& ledger) {
  const auto held = ledger.held.find({SettingKind::IrqbalanceBan, "irqbalance", ""});
  return held == ledger.held.end() ? nullptr : &held->second;
}

// Bans die with the process that took them.
const Holding* held_bans(const Snapshot& snapshot, const Ledger& ledger) {
  return holder_of_our_bans(ledger) == snapshot.irqbalance.pid ? ban_holding(ledger) : nullptr;
}

}  // namespace

std::optional<int> holder_of_our_bans(const Ledger& ledger) {
  const Holding* holding = ban_holding(ledger);
  return holding != nullptr ? std::optional{static_cast<int>(holding->incarnation)} : std::nullopt;
}

Bans split_bans(const Snapshot& snapshot, const Ledger& ledger) {
  if (!snapshot.irqbalance.running) return {};
  const Holding* holding = held_bans(snapshot, ledger);
  if (const auto& id = snapshot.irqbalance.bans) {
    return divide_bans(holding != nullptr ? *holding : Holding{}, snapshot.settings.at(*id).value);
  }
  return holding != nullptr ? divide_bans(*holding, holding->written) : Bans{.known = false};
}

std::optional<Holding> reconcile_bans(Holding holding, const std::string& present) {
  const Bans bans = divide_bans(holding, present);
  if (bans.ours.empty()) return std::nullopt;
  holding.original = irq_list(bans.theirs);
  holding.written = present;
  holding.intended.reset();
  return holding;
}

std::set<IrqId> bans_in_force(const Snapshot& snapshot, const Ledger& ledger) {
  if (const Holding* holding = held_bans(snapshot, ledger)) return irqs_in(holding->written);
  return split_bans(snapshot, ledger).theirs;
}

std::set<IrqId> bans_sent(const Snapshot& snapshot, const Ledger& ledger) {
  const Holding* holding = held_bans(snapshot, ledger);
  return holding != nullptr && holding->intended ? irqs_in(*holding->intended) : bans_in_force(snapshot, ledger);
}

bool irqbalance_may_move(const SettingId& id, const Snapshot& snapshot, const std::set<IrqId>& in_force) {
  if (!is_vector(id.kind)) return false;
  const auto& irq = snapshot.settings.at(id).irq;
  return snapshot.irqbalance.running && !(irq && in_force.contains(*irq));
}

bool fits_one_command(const std::set<IrqId>& irqs) { return ban_command(irqs).has_value(); }

}  // namespace nvmebalance
