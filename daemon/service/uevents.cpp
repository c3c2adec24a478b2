#include "service/uevents.hpp"

#include <linux/filter.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/text.hpp"
#include "model/pci.hpp"

namespace nvmebalance {
namespace {

constexpr int most_events_at_once = 1024;
constexpr int uevent_buffer_bytes = 1 << 20;

std::string_view or_empty(const char* text) { return text == nullptr ? "" : text; }

std::string_view property(udev_device* device, const char* key) {
  return or_empty(udev_device_get_property_value(device, key));
}

// From paths that end in "net/eth0" or in "net/eth0/queues/rx-0".
std::vector<std::string> interfaces_of(udev_device* device) {
  const std::size_t from_end = or_empty(udev_device_get_subsystem(device)) == "net" ? 1 : 3;
  std::vector<std::string> interfaces;
  for (const char* key : {"DEVPATH", "DEVPATH_OLD"}) {
    const auto names = split(property(device, key), "/");
    if (names.size() >= from_end) interfaces.emplace_back(names[names.size() - from_end]);
  }
  return interfaces;
}

// Containers make and drop virtual interfaces all day, each with dozens of events, and waking for those would cost
// more than all else that we do. So the kernel drops them. The few that carry NVMe are checked on a timer.
Result<void> drop_virtual_interfaces(int socket) {
  constexpr std::string_view path = "@/devices/virtual/net/";
  std::vector<sock_filter> program;
  for (const std::string_view action : {"add", "remove", "move"}) {
    // A message starts with its action and its path. A letter that differs jumps past this action's verdict.
    const std::string start = std::string{action}.append(path);
    for (std::uint32_t offset = 0; offset < start.size(); ++offset) {
      const auto to_next_action = static_cast<std::uint8_t>(2 * (start.size() - offset) - 1);
      program.push_back({BPF_LD | BPF_B | BPF_ABS, 0, 0, offset});
      program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, to_next_action, static_cast<std::uint8_t>(start[offset])});
    }
    program.push_back({BPF_RET | BPF_K, 0, 0, 0});
  }
  program.push_back({BPF_RET | BPF_K, 0, 0, UINT32_MAX});
  const sock_fprog filter{static_cast<std::uint16_t>(program.size()), program.data()};
  if (::setsockopt(socket, SOL_SOCKET, SO_ATTACH_FILTER, &filter, sizeof filter) == 0) return {};
  return system_failure("hotplug events", errno);
}

std::optional<MachineEvent> to_event(udev_device* device) {
  const std::string_view subsystem = or_empty(udev_device_get_subsystem(device));
  const std::string_view name = or_empty(udev_device_get_sysname(device));
  if (subsystem == "net" || subsystem == "queues") return MachineEvent{.interfaces = interfaces_of(device)};
  if (subsystem == "pci") {
    const PciFunction function{.class_code = parse_number<unsigned>(property(device, "PCI_CLASS"), 16)};
    return function.is_nvme() ? std::optional{MachineEvent{}} : std::nullopt;
  }
  if (subsystem == "cpu") {
    const auto cpu = number_after(name, "cpu");
    const std::string_view action = or_empty(udev_device_get_action(device));
    if (!cpu || *cpu > number(highest_cpu) || (action != "offline" && action != "online")) return std::nullopt;
    return MachineEvent{.hotplugged = CpuId{*cpu}};
  }
  // Our controllers, disks, modules and workqueue, among everybody else's.
  if (!name.starts_with("nvme")) return std::nullopt;
  if (property(device, "NVME_EVENT") != "connected") return MachineEvent{};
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
  return drop_virtual_interfaces(events.fd()).map([&] { return std::move(events); });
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
