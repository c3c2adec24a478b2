#include <algorithm>
#include <array>

#include "apply/writer.hpp"
#include "discover/irq/irqbalance.hpp"
#include "history/bans.hpp"
#include "model/irq_list.hpp"

namespace nvmebalance {
namespace {

Change change_back(const SettingId& id, const JournalEntry& holding, const Snapshot& snapshot) {
  const Controller* controller = snapshot.controller_of(id);
  const auto setting = snapshot.settings.find(id);
  return {.setting = id,
          .controller = controller != nullptr ? controller->label() : "",
          .path = setting != snapshot.settings.end() ? setting->second.path : std::nullopt,
          .from = holding.written,
          .to = holding.original,
          .reason = Reason::HandBack};
}

}  // namespace

std::vector<Outcome> Writer::restore(const Snapshot& snapshot) {
  std::erase_if(journal_.held, [](const auto& entry) {
    const auto& [id, holding] = entry;
    return holding.written == holding.original && !holding.intended && id.kind != SettingKind::IoCpu;
  });

  std::vector<Change> changes;
  std::optional<SettingId> bans;
  for (const auto& [id, holding] : journal_.held) {
    if (id.kind == SettingKind::IrqbalanceBan) {
      bans = id;
    } else {
      changes.push_back(change_back(id, holding, snapshot));
    }
  }
  std::ranges::reverse(changes);
  std::vector<Outcome> outcomes = apply(snapshot, changes);
  if (const auto withdrawn = bans ? withdraw_bans(*bans, snapshot) : std::nullopt) outcomes.push_back(*withdrawn);
  save_results();
  return outcomes;
}

Result<void> Writer::forget_yields() {
  journal_.yielded.clear();
  return store_.save(journal_);
}

// Asks afresh, since the operator's part of the list may have changed while irqbalance would not show it.
std::optional<Outcome> Writer::withdraw_bans(const SettingId& id, const Snapshot& snapshot) {
  const std::uint64_t pid = journal_.held.at(id).incarnation;
  std::optional<Outcome> outcome;
  for (Duration waited{}; waited <= irqbalance_patience; waited += irqbalance_pause) {
    JournalEntry& holding = journal_.held.at(id);
    if (const auto setup = ask_irqbalance(*root_, static_cast<int>(pid))) {
      const auto ours = reconcile_bans(holding, irq_list(setup->banned_irqs));
      if (!ours) {
        journal_.held.erase(id);
        if (outcome) outcome = Outcome{outcome->change, Outcome::Status::Written};  // confirmed at last
        return outcome;
      }
      holding = *ours;
      const Snapshot fresh{.settings = {{id, {.value = holding.written, .incarnation = pid}}}};
      outcome = apply(fresh, std::array{change_back(id, holding, snapshot)}).front();
    } else {
      const bool unresponsive = setup.error().code == std::errc::timed_out;
      outcome = {change_back(id, holding, snapshot), unresponsive ? Outcome::Status::Busy : Outcome::Status::Stale,
                 setup.error()};
    }
    if (outcome->status != Outcome::Status::Busy) break;
    system_->sleep(irqbalance_pause);
  }
  return outcome;
}

}  // namespace nvmebalance
