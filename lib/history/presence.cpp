#include "history/presence.hpp"

#include "levers/driver.hpp"

namespace nvmebalance {

Presence presence_of(const SettingId& id, std::uint64_t incarnation, const Snapshot& snapshot) {
  if (snapshot.unread.contains(id)) return Presence::Unknown;
  const Owner owner = kind_of(id.kind).owner;
  const auto found = snapshot.settings.find(id);
  const bool is_read = found != snapshot.settings.end();
  if (is_read && (incarnation == 0 || found->second.incarnation == 0 || found->second.incarnation == incarnation)) {
    return Presence::Present;
  }
  if (owner == Owner::Nic && snapshot.in_other_network_namespace) return Presence::Unknown;
  if (is_read) return Presence::Absent;

  const Controller* controller = snapshot.controller_of(id);
  const bool is_reconnecting = controller != nullptr && !controller->name.empty() && !controller->is_live();
  const bool is_hidden = is_reconnecting || snapshot.partly_read.contains(owner);
  return is_hidden || driver_of(id.kind).may_return(id, incarnation, snapshot) ? Presence::Unknown : Presence::Absent;
}

}  // namespace nvmebalance
