#include "service/uevents.hpp"

#include <cerrno>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

constexpr int most_events_at_once = 1024;
constexpr int uevent_buffer_bytes = 1 << 20;

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

std::optional<MachineEvent> to_event(udev_device* device) {
  const std::string_view subsystem = or_empty(udev_device_get_subsystem(device));
  const std::string_view name = or_empty(udev_device_get_sysname(device));
  if (subsystem == "net" || subsystem == "queues") return MachineEvent{.network_only = true};
  if (subsystem == "pci") return MachineEvent{};
  if (subsystem == "cpu") {
    const auto cpu = number_after(name, "cpu");
    const std::string_view action = or_empty(udev_device_get_action(device));
    if (!cpu || *cpu > number(highest_cpu) || (action != "offline" && action != "online")) return std::nullopt;
    return MachineEvent{.hotplugged = CpuId{*cpu}};
  }
  // Our controllers, disks, modules and workqueue, among everybody else's.
  if (!name.starts_with("nvme")) return std::nullopt;
  if (or_empty(udev_device_get_property_value(device, "NVME_EVENT")) != "connected") return MachineEvent{};
  return MachineEvent{.connected = std::string{name}};
}

}  // namespace

Result<Uevents> Uevents::open() {
  Uevents events;
  events.udev_.reset(udev_new());
  if (events.udev_) events.monitor_.reset(udev_monitor_new_from_netlink(events.udev_.get(), "kernel"));
  if (!events.monitor_) return system_failure("hotplug events", errno);
  udev_monitor_set_receive_buffer_size(events.monitor_.get(), uevent_buffer_bytes);
  if (const int result = udev_monitor_enable_receiving(events.monitor_.get()); result < 0) {
    return system_failure("hotplug events", -result);
  }
  return events;
}

std::vector<MachineEvent> Uevents::receive() {
  std::vector<MachineEvent> events;
  for (int count = 0; count < most_events_at_once; ++count) {
    const Handle<udev_device, udev_device_unref> device{udev_monitor_receive_device(monitor_.get())};
    if (device) {
      if (auto event = to_event(device.get())) events.push_back(std::move(*event));
    } else if (errno == ENOBUFS) {
      events.push_back({.overflow = true});
    } else {
      break;
    }
  }
  return events;
}

}  // namespace nvmebalance
