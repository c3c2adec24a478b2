#include "history/reconcile.hpp"

#include <algorithm>
#include <utility>

#include "history/bans.hpp"
#include "history/presence.hpp"
#include "history/renames.hpp"
#include "history/shared_list.hpp"
#include "levers/driver.hpp"

namespace nvmebalance {
namespace {

// Without a ban, a write by a person cannot be told from one by irqbalance. After this many, we yield to either.
constexpr unsigned most_times_overruled = 3;

enum class EntryState { Unknown, Absent, Landed, Unwritten, Ours, Reset, Displaced, Overruled, Tuned };
enum class Fate { Kept, Dropped, Yielded };

bool has_landed(const Kind& kind, const JournalEntry& entry, const Setting& setting) {
  if (!entry.intended) return false;
  if (setting.value == *entry.intended) return true;
  return kind.is_trimmed && setting.value != entry.written && !setting.cpus().empty() &&
         CpuSet::list_or_empty(*entry.intended).covers(setting.cpus());
}

class Reconciler {
 public:
  Reconciler(const Snapshot& snapshot, const Disturbances& disturbances, const JournalState& journal)
      : snapshot_{snapshot}, disturbances_{disturbances}, exposure_{snapshot, journal} {}

  Fate update(const SettingId& id, JournalEntry& entry) const {
    using enum EntryState;
    const EntryState state = state_of(id, entry);
    if (state == Absent || state == Reset) return Fate::Dropped;
    if (state == Tuned || is_fought_over(id, entry, state)) return Fate::Yielded;
    if (state == Unknown) {
      // Some drivers set their vectors' masks as the NIC comes up.
      entry.exposed |= kind_of(id.kind).on_hotplug == OnHotplug::DriverRewrites && !snapshot_.unread.contains(id);
      return Fate::Kept;
    }
    entry.exposed = exposure_.is_exposed(id);
    entry.overruled = exposure_.stays_exposed(id) ? entry.overruled + (state == Overruled ? 1 : 0) : 0;
    if (state == Ours) return Fate::Kept;
    entry.written = snapshot_.settings.at(id).value;
    if (state != Displaced || !kind_of(id.kind).may_block) entry.intended.reset();  // or it may land yet
    return (state == Landed || state == Unwritten) && entry.written == entry.original ? Fate::Dropped : Fate::Kept;
  }

 private:
  [[nodiscard]] EntryState state_of(const SettingId& id, const JournalEntry& entry) const {
    using enum EntryState;
    if (const Presence presence = presence_of(id, entry.incarnation, snapshot_); presence != Presence::Present) {
      return presence == Presence::Absent ? Absent : Unknown;
    }
    const Kind kind = kind_of(id.kind);
    const Setting& setting = snapshot_.settings.at(id);
    if (has_landed(kind, entry, setting)) return Landed;
    // A write that may block can land after the process that began it has gone.
    if (setting.value == entry.written) return entry.intended && !kind.may_block ? Unwritten : Ours;

    // A reset matters only if the value has changed: its event can arrive after we have placed the new vectors.
    const Driver::Cause cause = driver_of(id.kind).cause_of_change(id, entry, snapshot_, disturbances_);
    if (cause == Driver::Cause::Reset) return Reset;
    if (kind.on_hotplug == OnHotplug::DriverRewrites && disturbances_.new_channels.contains(id.device)) return Reset;
    if (cause == Driver::Cause::Kernel) return Displaced;
    if (setting.driver_value && (setting.value == *setting.driver_value || setting.value == entry.original)) {
      return Displaced;
    }
    if (kind.on_hotplug == OnHotplug::DriverRewrites && !disturbances_.hotplugged.empty()) return Displaced;
    // irqbalance may have written it between the last reading and a ban that is in force by now.
    return entry.exposed || exposure_.is_exposed(id) ? Overruled : Tuned;
  }

  [[nodiscard]] bool is_fought_over(const SettingId& id, const JournalEntry& entry, EntryState state) const {
    return state == EntryState::Overruled && exposure_.stays_exposed(id) && entry.overruled + 1 >= most_times_overruled;
  }

  const Snapshot& snapshot_;
  const Disturbances& disturbances_;
  Exposure exposure_;
};

// Some drivers make their vectors anew in a rebuild, and give each the mask that it last had. That mask is still ours.
void follow_rebuilt_vectors(JournalState& journal, const Snapshot& snapshot) {
  for (auto& [id, entry] : journal.held) {
    if (id.kind != SettingKind::NicIrqAffinity || entry.incarnation == 0) continue;
    const auto setting = snapshot.settings.find(id);
    if (setting == snapshot.settings.end() || setting->second.incarnation == 0) continue;
    const auto known = journal.interfaces.find(id.device);
    const auto nic = snapshot.nics.find(id.device);
    const bool is_same_nic =
        known != journal.interfaces.end() && nic != snapshot.nics.end() && known->second == nic->second.incarnation;
    const bool has_our_mask = setting->second.value == entry.written || setting->second.value == entry.intended;
    if (is_same_nic && has_our_mask) entry.incarnation = setting->second.incarnation;
  }
}

void reconcile_shared_lists(JournalState& journal, const Snapshot& snapshot) {
  for (auto held = journal.held.begin(); held != journal.held.end();) {
    auto& [id, entry] = *held;
    bool is_kept = true;
    if (kind_of(id.kind).undo == Undo::SharedList) {
      const Presence presence = presence_of(id, entry.incarnation, snapshot);
      const auto ours =
          presence == Presence::Present ? reconcile_list(entry, snapshot.settings.at(id).value) : std::nullopt;
      if (ours) entry = *ours;
      is_kept = ours || presence == Presence::Unknown;
    }
    held = is_kept ? std::next(held) : journal.held.erase(held);
  }
}

// A refusal ends when the kernel makes its setting anew. A yield lasts until the setting has gone altogether.
void forget_what_has_gone(JournalState& journal, const Snapshot& snapshot) {
  std::erase_if(journal.refused,
                [&](const auto& fact) { return presence_of(fact.first, fact.second, snapshot) == Presence::Absent; });
  std::erase_if(journal.yielded,
                [&](const auto& fact) { return presence_of(fact.first, 0, snapshot) == Presence::Absent; });
  for (Incarnations* facts : {&journal.refused, &journal.yielded}) {
    for (auto& [id, incarnation] : *facts) {
      const auto setting = snapshot.settings.find(id);
      if (setting != snapshot.settings.end() && setting->second.incarnation != 0)
        incarnation = setting->second.incarnation;
    }
  }
}

}  // namespace

bool is_relied_on_by_others(const SettingId& id, const Snapshot& snapshot, const JournalState& journal) {
  const auto setting = snapshot.settings.find(id);
  return setting != snapshot.settings.end() &&
         std::ranges::any_of(setting->second.dependents,
                             [&](const SettingId& other) { return !journal.held.contains(other); });
}

Reconciliation reconcile(JournalState journal, const Snapshot& snapshot, const Disturbances& disturbances) {
  follow_renames(journal, snapshot);
  follow_rebuilt_vectors(journal, snapshot);
  // The lists come first, since they say which settings are exposed.
  reconcile_shared_lists(journal, snapshot);

  std::vector<SettingId> newly_yielded;
  const auto yield = [&](const SettingId& id) {
    if (journal.yielded.emplace(id, 0).second) newly_yielded.push_back(id);
  };
  const Reconciler reconciler{snapshot, disturbances, journal};
  for (auto held = journal.held.begin(); held != journal.held.end();) {
    auto& [id, entry] = *held;
    const Fate fate = kind_of(id.kind).undo == Undo::SharedList ? Fate::Kept : reconciler.update(id, entry);
    // It is both held and yielded if we died while taking it back.
    if (fate == Fate::Kept && !entry.intended) journal.yielded.erase(id);
    if (fate == Fate::Yielded) yield(id);
    held = fate == Fate::Kept ? std::next(held) : journal.held.erase(held);
  }
  for (auto held = journal.held.begin(); held != journal.held.end();) {
    const bool is_theirs = is_relied_on_by_others(held->first, snapshot, journal);
    if (is_theirs) yield(held->first);
    held = is_theirs ? journal.held.erase(held) : std::next(held);
  }

  forget_what_has_gone(journal, snapshot);
  note_interfaces(journal, snapshot);
  return {std::move(journal), std::move(newly_yielded)};
}

}  // namespace nvmebalance
