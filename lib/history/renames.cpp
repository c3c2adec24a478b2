#include "history/renames.hpp"

#include <algorithm>
#include <utility>

namespace nvmebalance {
namespace {

bool is_of_a_nic(const SettingId& id) { return kind_of(id.kind).owner == Owner::Nic; }

std::uint64_t incarnation_in(const JournalEntry& entry) { return entry.incarnation; }
std::uint64_t incarnation_in(std::uint64_t incarnation) { return incarnation; }

using NewNames = std::map<std::string, std::string>;

SettingId present_id(SettingId id, std::uint64_t incarnation, const NewNames& names, const Snapshot& snapshot) {
  if (!is_of_a_nic(id)) return id;
  if (const auto renamed = names.find(id.device); renamed != names.end()) id.device = renamed->second;
  if (incarnation == 0 || snapshot.settings.contains(id)) return id;
  for (auto other = snapshot.settings.lower_bound({id.kind, id.device, ""});
       other != snapshot.settings.end() && other->first.kind == id.kind && other->first.device == id.device; ++other) {
    if (other->second.incarnation == incarnation) return other->first;
  }
  return id;
}

// The map is built anew, since two interfaces may have swapped names. If a renamed interface has taken the name of one
// that has gone, its entries replace those of the old one.
template <typename Value>
void rename_keys(std::map<SettingId, Value>& entries, const NewNames& names, const Snapshot& snapshot) {
  for (auto& [id, value] : std::exchange(entries, {})) {
    const SettingId now = present_id(id, incarnation_in(value), names, snapshot);
    if (now != id || !entries.contains(now)) entries.insert_or_assign(now, std::move(value));
  }
}

}  // namespace

void follow_renames(JournalState& journal, const Snapshot& snapshot) {
  if (snapshot.nics.empty()) return;
  NewNames names;
  for (const auto& [name, incarnation] : journal.interfaces) {
    for (const auto& [present_name, nic] : snapshot.nics) {
      if (nic.incarnation == incarnation && present_name != name) names[name] = present_name;
    }
  }
  rename_keys(journal.held, names, snapshot);
  rename_keys(journal.refused, names, snapshot);
  rename_keys(journal.yielded, names, snapshot);
}

void note_interfaces(JournalState& journal, const Snapshot& snapshot) {
  // Lines that we cannot read may name any of them.
  const auto known = journal.unknown_lines.empty() ? std::exchange(journal.interfaces, {}) : journal.interfaces;
  const auto note = [&](const auto& entries) {
    for (const auto& [id, value] : entries) {
      if (!is_of_a_nic(id)) continue;
      const auto nic = snapshot.nics.find(id.device);
      const bool is_seen =
          nic != snapshot.nics.end() && nic->second.incarnation != 0 && !snapshot.in_other_network_namespace;
      if (is_seen) {
        journal.interfaces[id.device] = nic->second.incarnation;
      } else if (known.contains(id.device)) {
        journal.interfaces[id.device] = known.at(id.device);
      }
    }
  };
  note(journal.held);
  note(journal.yielded);
}

}  // namespace nvmebalance
