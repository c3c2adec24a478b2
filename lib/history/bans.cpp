#include "history/bans.hpp"

#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

std::set<IrqId> irqs_in(std::string_view list) { return parse_irq_list(list).value_or(std::set<IrqId>{}); }

Bans divide_bans(const JournalEntry& holding, std::string_view present) {
  std::set<IrqId> sent = irqs_in(holding.written);
  sent.merge(irqs_in(holding.intended.value_or("")));
  const std::set<IrqId> theirs = irqs_in(holding.original);
  Bans bans;
  for (const IrqId irq : irqs_in(present)) {
    (sent.contains(irq) && !theirs.contains(irq) ? bans.ours : bans.theirs).insert(irq);
  }
  return bans;
}

const JournalEntry* ban_holding(const JournalState& journal) {
  const auto held = journal.held.find({SettingKind::IrqbalanceBan, "irqbalance", ""});
  return held == journal.held.end() ? nullptr : &held->second;
}

// Bans die with the process that took them.
const JournalEntry* held_bans(const Snapshot& snapshot, const JournalState& journal) {
  return holder_of_our_bans(journal) == snapshot.irqbalance.pid ? ban_holding(journal) : nullptr;
}

}  // namespace

std::optional<int> holder_of_our_bans(const JournalState& journal) {
  const JournalEntry* holding = ban_holding(journal);
  return holding != nullptr ? std::optional{static_cast<int>(holding->incarnation)} : std::nullopt;
}

Bans split_bans(const Snapshot& snapshot, const JournalState& journal) {
  if (!snapshot.irqbalance.running) return {};
  const JournalEntry* holding = held_bans(snapshot, journal);
  if (const auto& id = snapshot.irqbalance.bans) {
    return divide_bans(holding != nullptr ? *holding : JournalEntry{}, snapshot.settings.at(*id).value);
  }
  return holding != nullptr ? divide_bans(*holding, holding->written) : Bans{.known = false};
}

std::optional<JournalEntry> reconcile_bans(JournalEntry holding, const std::string& present) {
  const Bans bans = divide_bans(holding, present);
  if (bans.ours.empty()) return std::nullopt;
  holding.original = irq_list(bans.theirs);
  holding.written = present;
  holding.intended.reset();
  return holding;
}

std::set<IrqId> bans_in_force(const Snapshot& snapshot, const JournalState& journal) {
  if (const JournalEntry* holding = held_bans(snapshot, journal)) return irqs_in(holding->written);
  return split_bans(snapshot, journal).theirs;
}

std::set<IrqId> bans_sent(const Snapshot& snapshot, const JournalState& journal) {
  const JournalEntry* holding = held_bans(snapshot, journal);
  return holding != nullptr && holding->intended ? irqs_in(*holding->intended) : bans_in_force(snapshot, journal);
}

bool irqbalance_may_move(const SettingId& id, const Snapshot& snapshot, const std::set<IrqId>& in_force) {
  if (!is_vector(id.kind)) return false;
  const auto& irq = snapshot.settings.at(id).irq;
  return snapshot.irqbalance.running && !(irq && in_force.contains(*irq));
}

bool fits_one_command(const std::set<IrqId>& irqs) { return ban_command(irqs).has_value(); }

}  // namespace nvmebalance
