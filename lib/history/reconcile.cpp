#include "history/reconcile.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "history/bans.hpp"

namespace nvmebalance {
namespace {

// Without a ban, a person looks like irqbalance. Whichever it is, a fight that goes on helps nobody.
constexpr unsigned most_times_overruled = 3;

// A snapshot that lacks something for want of memory or descriptors does not show that it has gone.
bool was_starved(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.warnings, [](const Error& warning) {
    return warning.code == std::errc::not_enough_memory || warning.code == std::errc::too_many_files_open ||
           warning.code == std::errc::too_many_files_open_in_system;
  });
}

bool controller_still_has(const SettingId& id, const Snapshot& snapshot) {
  const Controller* controller = snapshot.controller_of(id);
  if (controller == nullptr || controller->name.empty()) return false;
  if (!controller->is_live()) return true;
  if (id.kind == SettingKind::RqAffinity) {
    return std::ranges::any_of(controller->disks, [&](const Disk& disk) { return disk.name.ends_with(id.item); });
  }
  return std::ranges::any_of(controller->queues, [&](const Queue& queue) {
    if (number_after(id.item, "q") != number(queue.id)) return false;
    // A vector that now goes by another queue's name was made anew.
    return !queue.vector || !queue.vector->affinity || queue.vector->affinity->item == id.item;
  });
}

bool nic_still_has(const SettingId& id, const Snapshot& snapshot, bool write_pending) {
  const auto nic = snapshot.nics.find(id.device);
  if (nic == snapshot.nics.end()) return false;
  const auto& queues = nic->second.receive_queues;
  if (const auto queue = number_after(id.item, "rx-")) return *queue < queues.size();
  if (id.kind == SettingKind::Xps) return write_pending;  // which keeps it from being read
  // A NIC that is down has no handlers, but its driver may keep the IRQs, and with them our masks.
  const auto& vectors = nic->second.vectors;
  return vectors.empty() || std::ranges::any_of(vectors, [](const NicVector& entry) { return !entry.vector.affinity; });
}

// As opposed to being out of reach for now.
bool has_vanished(const SettingId& id, const Snapshot& snapshot, bool write_pending) {
  if (snapshot.settings.contains(id) || was_starved(snapshot)) return false;
  switch (id.kind) {
    case SettingKind::IrqbalanceBan: return !snapshot.irqbalance.running;
    case SettingKind::IrqAffinity:
    case SettingKind::ThreadAffinity:
    case SettingKind::RqAffinity:
    case SettingKind::IoCpu: return !controller_still_has(id, snapshot);
    case SettingKind::NicIrqAffinity:
    case SettingKind::RfsFlows:
    case SettingKind::Rps:
    case SettingKind::Xps: return !nic_still_has(id, snapshot, write_pending);
    case SettingKind::WorkqueueScope:
    case SettingKind::WorkqueueStrict:
    case SettingKind::WorkqueueCpus:
    case SettingKind::CpuAffinityList:
    case SettingKind::RfsTable: break;
  }
  return !write_pending;
}

bool was_made_anew(const JournalEntry& holding, const Setting& setting) {
  return holding.incarnation != 0 && setting.incarnation != 0 && holding.incarnation != setting.incarnation;
}

bool intended_write_landed(const SettingId& id, const JournalEntry& holding, const Setting& setting) {
  if (!holding.intended) return false;
  if (setting.value == *holding.intended) return true;
  // From these masks the kernel drops the CPUs that it will not use.
  const bool trims = id.kind == SettingKind::Rps || id.kind == SettingKind::Xps ||
                     id.kind == SettingKind::WorkqueueCpus || id.kind == SettingKind::ThreadAffinity;
  return trims && setting.value != holding.written && !setting.cpus().empty() &&
         CpuSet::list_or_empty(*holding.intended).covers(setting.cpus());
}

bool hotplug_explains(const SettingId& id, const JournalEntry& holding, const Setting& setting, const CpuSet& online,
                      const Disturbances& disturbances) {
  const CpuSet& hotplugged = disturbances.hotplugged;
  // Some NIC drivers lay out all their queues afresh whenever any CPU comes or goes.
  if ((id.kind == SettingKind::NicIrqAffinity || id.kind == SettingKind::Xps) && !hotplugged.empty()) return true;
  if (!is_interrupt_affinity(id.kind)) return false;
  const CpuSet written = CpuSet::list_or_empty(holding.written);
  const CpuSet steady = online - hotplugged;
  const CpuSet present = setting.cpus();
  if (!written.intersects(steady)) return true;
  if (!steady.covers(written) && (present & steady) == (written & steady)) return true;
  if (disturbances.is_complete) return false;
  // Even if nobody saw our CPU go, the kernel leaves its mark: a mask of all the others.
  return written.size() == 1 && present.size() > 1 && !present.intersects(written) && present.covers(steady - written);
}

// The kernel puts an IRQ thread where its interrupt fires, each time that the interrupt moves.
bool thread_followed_its_irq(const SettingId& id, const Setting& thread, const Snapshot& snapshot) {
  if (id.kind != SettingKind::ThreadAffinity) return false;
  for (const Controller& controller : snapshot.controllers) {
    for (const Queue& queue : controller.queues) {
      if (!queue.vector || queue.vector->thread != id) continue;
      if (thread.cpus() == queue.vector->effective) return true;
      return queue.vector->affinity && snapshot.settings.at(*queue.vector->affinity).value == thread.value;
    }
  }
  return false;
}

enum class Fate { Kept, Dropped, Yielded };

Fate review_bans(const SettingId& id, JournalEntry& holding, const Snapshot& snapshot) {
  const auto list = snapshot.settings.find(id);
  if (list == snapshot.settings.end()) {
    const bool same_process = std::cmp_equal(holding.incarnation, snapshot.irqbalance.pid);
    return same_process || was_starved(snapshot) ? Fate::Kept : Fate::Dropped;
  }
  const auto ours = reconcile_bans(holding, list->second.value);
  if (!ours || was_made_anew(holding, list->second)) return Fate::Dropped;
  holding = *ours;
  return Fate::Kept;
}

struct BanLists {
  std::set<IrqId> in_force, sent;
};

BanLists ban_lists(const Snapshot& snapshot, const JournalState& journal) {
  return {bans_in_force(snapshot, journal), bans_sent(snapshot, journal)};
}

Fate review_holding(const SettingId& id, JournalEntry& holding, const Snapshot& snapshot,
                    const Disturbances& disturbances, const BanLists& bans) {
  const auto found = snapshot.settings.find(id);
  if (found == snapshot.settings.end()) {
    holding.exposed |= id.kind == SettingKind::NicIrqAffinity;  // some drivers set masks as the NIC comes up
    return has_vanished(id, snapshot, holding.intended.has_value()) ? Fate::Dropped : Fate::Kept;
  }
  const Setting& setting = found->second;
  if (was_made_anew(holding, setting)) return Fate::Dropped;

  // irqbalance may have struck between our last look and a ban that is in force by now.
  const bool was_exposed = std::exchange(holding.exposed, irqbalance_may_move(id, snapshot, bans.in_force));
  const bool has_no_ban = irqbalance_may_move(id, snapshot, bans.sent);
  if (!has_no_ban) holding.overruled = 0;

  const bool landed = intended_write_landed(id, holding, setting);
  if (landed || setting.value == holding.written) {
    // A write of any other kind may be stuck in the kernel, to land after the process that began it has gone.
    if (holding.intended && (landed || is_interrupt_affinity(id.kind))) {
      if (setting.value == holding.original) return Fate::Dropped;
      holding.intended.reset();
      holding.written = setting.value;
    }
    return Fate::Kept;
  }

  // Only now, since word of a reset can reach us after we have placed the new vectors.
  const bool wiped_by_reset = id.kind == SettingKind::IrqAffinity || id.kind == SettingKind::ThreadAffinity;
  if (wiped_by_reset && disturbances.reset.contains(id.device)) return Fate::Dropped;

  const bool explained = thread_followed_its_irq(id, setting, snapshot) ||
                         hotplug_explains(id, holding, setting, snapshot.processors.online, disturbances);
  if (!explained) {
    if (!was_exposed && !holding.exposed) return Fate::Yielded;
    if (has_no_ban && ++holding.overruled >= most_times_overruled) return Fate::Yielded;
  }
  holding.written = setting.value;
  holding.intended.reset();
  return Fate::Kept;
}

}  // namespace

std::set<SettingId> JournalState::settings() const {
  std::set<SettingId> all = yielded;
  for (const auto& [id, holding] : held) all.insert(id);
  return all;
}

bool others_use_rfs(const Snapshot& snapshot, const JournalState& journal) {
  return std::ranges::any_of(snapshot.rfs_queues, [&](const SettingId& id) { return !journal.held.contains(id); });
}

Reconciliation reconcile(JournalState journal, const Snapshot& snapshot, const Disturbances& disturbances) {
  std::vector<SettingId> newly_yielded;
  BanLists bans = ban_lists(snapshot, journal);
  for (auto entry = journal.held.begin(); entry != journal.held.end();) {
    const SettingId id = entry->first;
    const bool is_ban_list = id.kind == SettingKind::IrqbalanceBan;
    const Fate fate = is_ban_list ? review_bans(id, entry->second, snapshot)
                                  : review_holding(id, entry->second, snapshot, disturbances, bans);
    // It is both held and yielded if we died while taking it back.
    if (fate == Fate::Kept && !entry->second.intended) journal.yielded.erase(id);
    if (fate == Fate::Yielded && journal.yielded.insert(id).second) newly_yielded.push_back(id);
    entry = fate == Fate::Kept ? std::next(entry) : journal.held.erase(entry);
    if (is_ban_list) bans = ban_lists(snapshot, journal);  // it sorts before the vectors
  }
  // They may have written the very size that we did, and handing the table back would switch off their RFS too.
  if (const auto& table = snapshot.rfs_table;
      table && others_use_rfs(snapshot, journal) && journal.held.erase(*table)) {
    if (journal.yielded.insert(*table).second) newly_yielded.push_back(*table);
  }
  const auto vanished = [&](const SettingId& id) { return has_vanished(id, snapshot, false); };
  std::erase_if(journal.yielded, vanished);
  std::erase_if(journal.refused, vanished);
  return {std::move(journal), std::move(newly_yielded)};
}

}  // namespace nvmebalance
