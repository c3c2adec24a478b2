#include <algorithm>
#include <array>

#include "apply/writer.hpp"
#include "history/bans.hpp"
#include "machine/irq_list.hpp"
#include "machine/irqbalance.hpp"

namespace nvmebalance {
namespace {

Change change_back(const SettingId& id, const Holding& holding, const Snapshot& snapshot) {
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
  std::erase_if(ledger_.held, [](const auto& entry) {
    const auto& [id, holding] = entry;
    return holding.written == holding.original && !holding.intended && id.kind != SettingKind::IoCpu;
  });

  std::vector<Change> changes;
  std::optional<SettingId> bans;
  for (const auto& [id, holding] : ledger_.held) {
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
  ledger_.yielded.clear();
  return store_.save(ledger_);
}

// Asks afresh, since the operator's part of the list may have changed while irqbalance would not show it.
std::optional<Outcome> Writer::withdraw_bans(const SettingId& id, const Snapshot& snapshot) {
  const std::uint64_t pid = ledger_.held.at(id).incarnation;
  std::optional<Outcome> outcome;
  for (Duration waited{}; waited <= irqbalance_patience; waited += irqbalance_pause) {
    Holding& holding = ledger_.held.at(id);
    if (const auto setup = ask_irqbalance(*root_, static_cast<int>(pid))) {
      const auto ours = reconcile_bans(holding, irq_list(setup->banned_irqs));
      if (!ours) {
        ledger_.held.erase(id);
        if (outcome) outcome = Outcome{outcome->change, Outcome::Status::Written};  // confirmed at last
        return outcome;
      }
      holding = *ours;
      const Snapshot fresh{.settings = {{id, {.value = holding.written, .incarnation = pid}}}};
      outcome = apply(fresh, std::array{change_back(id, holding, snapshot)}).front();
    } else {
      const bool deaf = setup.error().code == std::errc::timed_out;
      outcome = {change_back(id, holding, snapshot), deaf ? Outcome::Status::Busy : Outcome::Status::Stale,
                 setup.error()};
    }
    if (outcome->status != Outcome::Status::Busy) break;
    system_->sleep(irqbalance_pause);
  }
  return outcome;
}

}  // namespace nvmebalance
