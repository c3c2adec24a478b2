#include "plan/desired_state.hpp"

#include <algorithm>

namespace nvmebalance {

DesiredState::DesiredState(const PlanContext& context)
    : context_{context},
      bans_{split_bans(context.snapshot, context.history.journal)},
      vetoes_{context.history.guard.vetoes_in_force(context.now)} {
  if (!context.snapshot.irqbalance.running || !bans_.known) bans_.theirs = context.history.lingering_bans;
  slots_.reserve(context.snapshot.settings.size());
  for (const auto& [id, setting] : context.snapshot.settings) slots_[id].setting = &setting;
  for (const auto& [id, held] : context.history.journal.held) slots_[id].held = &held;

  for (const auto& [id, veto] : vetoes_) {
    if (!veto.undo_to || !held(id) || !may_change(id)) continue;
    Views served;
    for (const ControllerView& view : context.views) {
      if (view.is_subject_of(veto)) {
        served.push_back(&view);
      }
    }
    slots_.at(id).wanted = {*veto.undo_to, Reason::UndoHarm, std::move(served)};
  }
}

std::size_t DesiredState::Hash::operator()(const SettingId& id) const {
  const std::hash<std::string> hash;
  return 31 * hash(id.device) + hash(id.item) + static_cast<std::size_t>(id.kind);
}

const DesiredState::Slot& DesiredState::slot(const SettingId& id) const {
  const auto found = slots_.find(id);
  return found == slots_.end() ? no_slot_ : found->second;
}

const JournalEntry* DesiredState::held(const SettingId& id) const { return slot(id).held; }

bool DesiredState::is_refused(const SettingId& id) const { return context_.history.journal.refused.contains(id); }

bool DesiredState::is_yielded(const SettingId& id) const {
  if (context_.policy.takeover) return false;
  if (context_.history.journal.yielded.contains(id)) return true;
  if (bans_.theirs.empty()) return false;
  const Setting* setting = slot(id).setting;
  return setting && setting->irq && bans_.theirs.contains(*setting->irq);
}

bool DesiredState::may_change(const std::optional<SettingId>& id) const {
  return slot(id).setting && !is_refused(*id) && !is_yielded(*id);
}

std::optional<bool> DesiredState::is_managed(const Vector& vector) const {
  if (vector.affinity && is_refused(*vector.affinity)) return true;
  if (vector.affinity && !vector.managed && held(*vector.affinity)) return false;
  return vector.managed;
}

void DesiredState::want(const std::optional<SettingId>& id, std::string value, Reason reason, const Views& served) {
  if (!may_change(id) || context_.history.lapsed.contains(*id)) return;
  if (vetoes_.contains(*id) && !is_correction(reason)) return keep(id);
  slots_.at(*id).wanted = {std::move(value), reason, served};
}

void DesiredState::keep(const std::optional<SettingId>& id) {
  if (id && held(*id) && !context_.history.lapsed.contains(*id)) slots_.at(*id).is_kept = true;
}

bool DesiredState::is_claimed(const SettingId& id) const { return slot(id).wanted || slot(id).is_kept; }

const std::string& DesiredState::present(const std::optional<SettingId>& id) const {
  const Setting* setting = slot(id).setting;
  return setting ? setting->value : absent_;
}

const std::string& DesiredState::planned(const std::optional<SettingId>& id) const {
  return id ? planned(*id, slot(*id)) : absent_;
}

const std::string& DesiredState::planned(const SettingId& id, const Slot& slot) const {
  if (!slot.setting) return absent_;
  if (slot.wanted) return slot.wanted->value;
  const bool goes_back = slot.held && !slot.is_kept && kind_of(id.kind).undo != Undo::Never;
  return goes_back ? slot.held->original : slot.setting->value;
}

std::optional<Reason> DesiredState::reason_to_change(const std::optional<SettingId>& id) const {
  const Slot& known = slot(id);
  if (!known.setting || planned(*id, known) == known.setting->value) return std::nullopt;
  return known.wanted ? known.wanted->reason : Reason::HandBack;
}

const CpuSet* DesiredState::expected_arrival(const QueueLoad& load) const {
  const auto found = arrivals_.find(&load);
  return found == arrivals_.end() ? nullptr : &found->second;
}

std::vector<Change> DesiredState::changes() const {
  std::vector<Change> changes;
  for (const SettingId& id : changing()) {
    const Views served = served_by(id);
    changes.push_back({.setting = id,
                       .controller = served.size() == 1 ? served.front()->controller->name : "",
                       .path = slot(id).setting->path,
                       .from = present(id),
                       .to = planned(id),
                       .reason = *reason_to_change(id)});
  }
  // As a person counts: q2 before q10.
  std::ranges::stable_sort(changes, {}, [](const Change& change) {
    return std::tuple{write_order(change), change.setting.kind, std::string_view{change.setting.device},
                      change.setting.item.size()};
  });
  return changes;
}

std::set<const ControllerView*> DesiredState::views_served() const {
  std::set<const ControllerView*> views;
  for (const SettingId& id : changing()) {
    const Views served = served_by(id);
    views.insert(served.begin(), served.end());
  }
  return views;
}

DesiredState::Views DesiredState::served_by(const SettingId& id) const {
  if (const auto& wanted = slot(id).wanted) return wanted->served;
  for (const ControllerView& view : context_.views) {
    if (view.controller->key == id.device) return {&view};
  }
  return {};
}

std::set<SettingId> DesiredState::changing() const {
  std::set<SettingId> ids;
  for (const auto& [id, known] : slots_) {
    if (known.setting && planned(id, known) != known.setting->value) ids.insert(id);
  }
  return ids;
}

}  // namespace nvmebalance
