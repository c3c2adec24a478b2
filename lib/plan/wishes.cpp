#include "plan/wishes.hpp"

#include <algorithm>

namespace nvmebalance {

Wishes::Wishes(const Situation& situation)
    : situation_{situation},
      bans_{split_bans(situation.snapshot, situation.history.ledger)},
      vetoes_{situation.history.guard.vetoes_in_force(situation.now)} {
  if (!situation.snapshot.irqbalance.running || !bans_.known) bans_.theirs = situation.history.lingering_bans;
  slots_.reserve(situation.snapshot.settings.size());
  for (const auto& [id, setting] : situation.snapshot.settings) slots_[id].setting = &setting;
  for (const auto& [id, held] : situation.history.ledger.held) slots_[id].holding = &held;

  for (const auto& [id, veto] : vetoes_) {
    if (!veto.undo_to || !holding(id) || !may_change(id)) continue;
    Subjects served;
    for (const Subject& subject : situation.subjects) {
      if (veto.controller.empty() ? subject.is_tcp() : subject.controller->name == veto.controller) {
        served.push_back(&subject);
      }
    }
    slots_.at(id).wish = {*veto.undo_to, Reason::UndoHarm, std::move(served)};
  }
}

std::size_t Wishes::Hash::operator()(const SettingId& id) const {
  const std::hash<std::string> hash;
  return 31 * hash(id.device) + hash(id.item) + static_cast<std::size_t>(id.kind);
}

const Wishes::Slot& Wishes::slot(const SettingId& id) const {
  const auto found = slots_.find(id);
  return found == slots_.end() ? no_slot_ : found->second;
}

const Holding* Wishes::holding(const SettingId& id) const { return slot(id).holding; }

bool Wishes::is_refused(const SettingId& id) const { return situation_.history.ledger.refused.contains(id); }

bool Wishes::is_yielded(const SettingId& id) const {
  if (situation_.policy.takeover) return false;
  if (situation_.history.ledger.yielded.contains(id)) return true;
  if (bans_.theirs.empty()) return false;
  const Setting* setting = slot(id).setting;
  return setting && setting->irq && bans_.theirs.contains(*setting->irq);
}

bool Wishes::may_change(const std::optional<SettingId>& id) const {
  return slot(id).setting && !is_refused(*id) && !is_yielded(*id);
}

std::optional<bool> Wishes::is_managed(const Vector& vector) const {
  if (vector.affinity && is_refused(*vector.affinity)) return true;
  if (vector.affinity && !vector.managed && holding(*vector.affinity)) return false;
  return vector.managed;
}

void Wishes::want(const std::optional<SettingId>& id, std::string value, Reason reason, const Subjects& served) {
  if (!may_change(id)) return;
  if (vetoes_.contains(*id) && !is_correction(reason)) return keep(id);
  slots_.at(*id).wish = {std::move(value), reason, served};
}

void Wishes::keep(const std::optional<SettingId>& id) {
  if (id && holding(*id)) slots_.at(*id).is_kept = true;
}

bool Wishes::is_claimed(const SettingId& id) const { return slot(id).wish || slot(id).is_kept; }

const std::string& Wishes::present(const std::optional<SettingId>& id) const {
  const Setting* setting = slot(id).setting;
  return setting ? setting->value : absent_;
}

const std::string& Wishes::planned(const std::optional<SettingId>& id) const {
  return id ? planned(*id, slot(*id)) : absent_;
}

const std::string& Wishes::planned(const SettingId& id, const Slot& slot) const {
  if (!slot.setting) return absent_;
  if (slot.wish) return slot.wish->value;
  // The kernel never takes an io_cpu back.
  const bool goes_back = slot.holding && !slot.is_kept && id.kind != SettingKind::IoCpu;
  return goes_back ? slot.holding->original : slot.setting->value;
}

std::optional<Reason> Wishes::reason_to_change(const std::optional<SettingId>& id) const {
  const Slot& known = slot(id);
  if (!known.setting || planned(*id, known) == known.setting->value) return std::nullopt;
  return known.wish ? known.wish->reason : Reason::HandBack;
}

std::vector<Change> Wishes::changes() const {
  std::vector<Change> changes;
  for (const SettingId& id : changing()) {
    const Subjects served = served_by(id);
    changes.push_back({.setting = id,
                       .controller = served.size() == 1 ? served.front()->controller->name : "",
                       .path = slot(id).setting->path,
                       .from = present(id),
                       .to = planned(id),
                       .reason = *reason_to_change(id)});
  }
  // As a person counts: q2 before q10.
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    return std::tuple{change.setting.kind, std::string_view{change.setting.device}, change.setting.item.size()};
  });
  return changes;
}

std::set<const Subject*> Wishes::subjects_served() const {
  std::set<const Subject*> subjects;
  for (const SettingId& id : changing()) {
    const Subjects served = served_by(id);
    subjects.insert(served.begin(), served.end());
  }
  return subjects;
}

Wishes::Subjects Wishes::served_by(const SettingId& id) const {
  if (const auto& wish = slot(id).wish) return wish->served;
  for (const Subject& subject : situation_.subjects) {
    if (subject.controller->key == id.device) return {&subject};
  }
  return {};
}

std::set<SettingId> Wishes::changing() const {
  std::set<SettingId> ids;
  for (const auto& [id, known] : slots_) {
    if (known.setting && planned(id, known) != known.setting->value) ids.insert(id);
  }
  return ids;
}

}  // namespace nvmebalance
