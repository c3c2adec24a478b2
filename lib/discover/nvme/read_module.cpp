#include "discover/nvme/read_module.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "discover/irq/interrupt_names.hpp"

namespace nvmebalance::reading {
namespace {

// What a file holds, in place of a CPU, for a queue that the module will not move.
constexpr std::array<std::string_view, 5> refusals{"absent", "none", "unmanaged", "unsupported-chip", "unknown-layout"};

void read_queue_cpu(DeviceFiles& files, Controller& controller, Queue& queue, Snapshot& snapshot) {
  auto& vector = queue.vector;
  const SettingId id{vector ? SettingKind::ManagedIrqCpu : SettingKind::WorkerCpu, controller.key,
                     queue_item(queue.id)};
  const std::string path =
      fmt::format("{}/nvmebalance/{}/{}", controller.path, number(queue.id), vector ? "irq_cpu" : "worker_cpu");
  // The module never lets a read wait for I/O, so this needs no deadline.
  const auto content = files.root().read(path);
  const std::string text{trim(content.value_or(""))};
  if (says_down(text)) {
    // A queue whose CPUs are all offline stays down until a hotplug, so there is no point in trying it again.
    snapshot.unread[id] = queue.cpus.intersects(snapshot.processors.online) ? path : "";
    return;
  }
  if (vector && !vector->managed.has_value() && (text == "unmanaged" || text == "unsupported-chip")) {
    vector->managed = text != "unmanaged";
  }
  if (text == "unsupported-chip") files.warn_above_all(path, "the kernel module does not know this interrupt chip");
  if (text == "unknown-layout") files.warn_above_all(path, "the kernel module does not know this kernel's structures");
  if (!vector && text == "none") {
    queue.worker.reset();
    // A queue whose CPUs are all offline has no CPU either, whatever the others have.
    if (queue.cpus.intersects(snapshot.processors.online)) controller.connection->binding = WorkerBinding::Arrival;
  }
  if (std::ranges::count(refusals, text) > 0) return;
  const auto value = files.value(id, path, content);
  const CpuSet cpu = CpuSet::list_or_empty(value.value_or(""));
  if (!value || cpu.empty()) return;

  Setting setting{.path = path, .value = *value};
  if (vector) {
    setting.irq = vector->irq;
    setting.owner = controller.name + id.item;
    vector->managed = true;
    vector->effective = cpu;
    vector->managed_cpu = id;
  } else {
    queue.worker = cpu.front();
    queue.worker_cpu = id;
    controller.connection->binding = WorkerBinding::Fixed;
  }
  setting.incarnation = module_incarnation(files.root(), path, setting.irq);
  files.add(id, std::move(setting));
}

}  // namespace

void read_module(DeviceFiles& files, const Kernel& kernel, Snapshot& snapshot) {
  if (files.has_gone("/sys/module/nvmebalance")) {
    snapshot.could_load_module = kernel.is_from(5, 10);
    // Xen and VMD can hide behind the usual chips. VMD's PCI domains have five digits.
    const bool is_under_xen = files.text("/sys/hypervisor/type") == "xen";
    for (Controller& controller : snapshot.controllers) {
      if (is_under_xen || controller.address.find(':') == 5) controller.module_knows_chip = false;
    }
    return;
  }
  const bool has_bound_workers = !snapshot.tcp_workers.unbound;
  for (Controller& controller : snapshot.controllers) {
    for (Queue& queue : controller.queues) {
      const bool has_file = queue.vector || (controller.connection && has_bound_workers);
      if (has_file && queue.id != admin_queue) read_queue_cpu(files, controller, queue, snapshot);
    }
  }
}

std::uint64_t module_incarnation(const Root& root, const std::string& path, std::optional<IrqId> irq) {
  const std::uint64_t file = root.inode_of(path);
  return irq ? file ^ std::rotl(irq_incarnation(root, *irq), 32) : file;
}

bool says_down(std::string_view text) { return trim(text) == "down"; }

bool module_knows_chip(std::string_view chip) {
  constexpr std::array<std::string_view, 4> known{"IR-PCI-MSI", "PCI-MSI", "ITS-MSI", "ITS-PCI-MSI"};
  return std::ranges::any_of(known, [&](std::string_view name) { return chip.starts_with(name); });
}

}  // namespace nvmebalance::reading
