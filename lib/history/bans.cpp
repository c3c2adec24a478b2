#include "history/bans.hpp"

#include "history/shared_list.hpp"
#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

const JournalEntry* ban_entry(const JournalState& journal) {
  const auto held = journal.held.find({SettingKind::IrqbalanceBan, "irqbalance", ""});
  return held == journal.held.end() ? nullptr : &held->second;
}

// Bans end with the process that took them.
const JournalEntry* live_ban_entry(const Snapshot& snapshot, const JournalState& journal) {
  return holder_of_our_bans(journal) == snapshot.irqbalance.pid ? ban_entry(journal) : nullptr;
}

}  // namespace

std::optional<int> holder_of_our_bans(const JournalState& journal) {
  const JournalEntry* entry = ban_entry(journal);
  return entry != nullptr ? std::optional{static_cast<int>(entry->incarnation)} : std::nullopt;
}

Bans split_bans(const Snapshot& snapshot, const JournalState& journal) {
  if (!snapshot.irqbalance.running) return {};
  const JournalEntry* entry = live_ban_entry(snapshot, journal);
  const auto& id = snapshot.irqbalance.bans;
  if (!id && entry == nullptr) return {.known = false};
  auto [ours, theirs] =
      divide_list(entry != nullptr ? *entry : JournalEntry{}, id ? snapshot.settings.at(*id).value : entry->written);
  return {std::move(ours), std::move(theirs)};
}

bool fits_one_command(const std::set<IrqId>& irqs) { return ban_command(irqs).has_value(); }

Exposure::Exposure(const Snapshot& snapshot, const JournalState& journal) : snapshot_{&snapshot} {
  const JournalEntry* entry = live_ban_entry(snapshot, journal);
  in_force_ = entry != nullptr ? irqs_in(entry->written) : split_bans(snapshot, journal).theirs;
  sent_ = entry != nullptr && entry->intended ? irqs_in(*entry->intended) : in_force_;
}

bool Exposure::is_unbanned(const SettingId& id, const std::set<IrqId>& bans) const {
  if (kind_of(id.kind).lever != Lever::Irq || !snapshot_->irqbalance.running) return false;
  const auto& irq = snapshot_->settings.at(id).irq;
  return !irq || !bans.contains(*irq);
}

}  // namespace nvmebalance
