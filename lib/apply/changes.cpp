#include "apply/changes.hpp"

#include <algorithm>

namespace nvmebalance {

std::vector<Change> hand_backs(const JournalState& journal, const Snapshot& snapshot) {
  std::vector<Change> changes;
  for (const auto& [id, entry] : journal.held) {
    const Controller* controller = snapshot.controller_of(id);
    const auto setting = snapshot.settings.find(id);
    changes.push_back({.setting = id,
                       .controller = controller != nullptr ? controller->label() : "",
                       .path = setting != snapshot.settings.end() ? setting->second.path : std::nullopt,
                       .from = entry.written,
                       .to = entry.original,
                       .reason = Reason::HandBack});
  }
  std::ranges::stable_sort(changes, {}, write_order);
  return changes;
}

std::vector<std::string> values_for(const Change& change, const Processors& processors) {
  const CpuRule rule = kind_of(change.setting.kind).cpus;
  if (rule == CpuRule::None) return {change.to};
  CpuSet usable = CpuSet::list_or_empty(change.to) & processors.online;
  if (!change.is_hand_back()) return {usable.list()};
  if (usable.empty() && rule == CpuRule::ExactlyOne) return {change.from};
  if (usable.empty() && rule == CpuRule::AtLeastOne) usable = processors.online - processors.isolated;
  if (usable.list() == change.to) return {change.to};
  return {change.to, usable.list()};
}

}  // namespace nvmebalance
