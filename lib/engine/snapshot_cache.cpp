#include "engine/snapshot_cache.hpp"

#include <algorithm>

#include "discover/irq/irqbalance.hpp"
#include "discover/nvme/remedy_record.hpp"

namespace nvmebalance {
namespace {

// Passes can be 4 s apart, and another program's write must be noticed within 30 s.
constexpr Duration longest_unchecked = std::chrono::seconds{25};
// Under load such a write does harm, so it is looked for sooner where that is cheap.
constexpr Duration least_unchecked = std::chrono::seconds{10};
constexpr Duration unchecked_for_each_file{50};
// For what neither an event nor a check tells of. The wait grows with the host, as the cost of a reading does.
constexpr Duration unread_for_each_setting = std::chrono::seconds{1};
constexpr Duration least_unread = std::chrono::minutes{10};
// A directory sends no events, so one that is cheap to read is read at every pass.
constexpr std::size_t most_settings_of_a_small_directory = 500;
// A drive may have no namespace for good, and irqbalance no socket.
constexpr Duration longest_settling = std::chrono::seconds{30};

}  // namespace

void SnapshotCache::before_reading() {
  outline_ = read_outline(root_);
  remedy_record_ = root_.read(remedy_record_path).value_or("");
  irqbalance_sockets_ = irqbalance_sockets(root_);
}

void SnapshotCache::after_reading(const Snapshot& snapshot, const JournalState& journal, Time now) {
  expired_ = !root_.is_live() && snapshot.settings.size() <= most_settings_of_a_small_directory;
  checked_at_ = now;
  read_again_at_ = now + std::max(unread_for_each_setting * std::ssize(snapshot.settings), least_unread);
  recheck_ = {snapshot, std::move(outline_), journal};

  resets_.watch(snapshot, journal.settings());

  std::map<std::string, Time> unsettled;
  const auto note = [&](const std::string& what) {
    const auto known = unsettled_since_.find(what);
    unsettled[what] = known == unsettled_since_.end() ? now : known->second;
  };
  if (snapshot.irqbalance.running && !snapshot.irqbalance.bans)
    note("irqbalance " + std::to_string(snapshot.irqbalance.pid));
  for (const Controller& controller : snapshot.controllers) {
    if (controller.name.empty()) continue;
    if (!controller.is_live() || controller.disks.empty()) note(controller.key + (controller.is_live() ? " live" : ""));
  }
  unsettled_since_ = std::move(unsettled);
}

bool SnapshotCache::has_expired(Time now, bool is_under_load) {
  if (expired_ || now >= read_again_at_ || is_settling(now) || irqbalance_sockets(root_) != irqbalance_sockets_) {
    return true;
  }
  if (resets_.has_seen_a_reset()) return true;
  // `remedy` records that a reset has freed a worker only after that reset's event, which may already have been served.
  if (!remedy_record_.empty() && root_.read(remedy_record_path).value_or("") != remedy_record_) return true;
  const Duration by_size = unchecked_for_each_file * static_cast<Duration::rep>(recheck_.files());
  const Duration wait = is_under_load ? std::clamp(by_size, least_unchecked, longest_unchecked) : longest_unchecked;
  if (now - checked_at_ < wait) return false;
  checked_at_ = now;
  expired_ = !recheck_.still_holds(root_);
  return expired_;
}

bool SnapshotCache::is_settling(Time now) const {
  return std::ranges::any_of(unsettled_since_,
                             [&](const auto& entry) { return now - entry.second < longest_settling; });
}

}  // namespace nvmebalance
