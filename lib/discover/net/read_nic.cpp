#include "discover/net/read_nic.hpp"

#include <fmt/format.h>
#include <net/if_arp.h>

#include <algorithm>

#include "discover/net/nic_drivers.hpp"
#include "discover/net/read_steering.hpp"

namespace nvmebalance::reading {
namespace {

// The transmit queues that there are, if the files say.
std::optional<std::set<unsigned>> read_nic_queues(DeviceFiles& files, const std::string& directory, Nic& nic) {
  const auto names = files.names(directory + "/queues");
  if (names.empty()) return std::nullopt;
  std::set<unsigned> transmit_queues;
  for (const std::string& name : names) {
    const std::string queue = fmt::format("{}/queues/{}/", directory, name);
    if (const auto index = number_after(name, "rx-"); index && index <= highest_nic_queue) {
      nic.receive_queues.resize(std::max<std::size_t>(nic.receive_queues.size(), *index + 1));
      nic.receive_queues[*index] = {files.add_file({SettingKind::Rps, nic.name, name}, queue + "rps_cpus"),
                                    files.add_file({SettingKind::RfsFlows, nic.name, name}, queue + "rps_flow_cnt")};
    }
    if (const auto index = number_after(name, "tx-")) {
      transmit_queues.insert(*index);
      if (const auto xps = files.add_file({SettingKind::Xps, nic.name, name}, queue + "xps_cpus"))
        nic.xps[*index] = *xps;
    }
  }
  return transmit_queues;
}

// Each IRQ of the NIC, with its handler. `device` is its name on its own bus, such as "virtio1".
std::map<IrqId, std::string> find_nic_handlers(DeviceFiles& files, InterruptNames& names, const Nic& nic,
                                               const std::string& function, const std::string& device) {
  const auto is_ours = [&](const std::string& handler) {
    return names_device(handler, nic.name) || names_device(handler, device) || names_device(handler, nic.pci_address);
  };
  std::map<IrqId, std::string> found;
  for (const IrqId irq : InterruptNames::irqs_of(files, function)) {
    const auto& handlers = names.handlers_of(files, irq);
    const auto ours = handlers.size() == 1 ? handlers.begin() : std::ranges::find_if(handlers, is_ours);
    if (ours != handlers.end()) found[irq] = *ours;
  }
  if (!found.empty() || nic.is_loopback || (device.empty() && files.root().is_live())) return found;
  for (const IrqId irq : names.all_irqs(files)) {
    const auto& handlers = names.handlers_of(files, irq);
    if (const auto ours = std::ranges::find_if(handlers, is_ours); ours != handlers.end()) found[irq] = *ours;
  }
  return found;
}

void read_nic_vectors(DeviceFiles& files, Scan& scan, const std::map<IrqId, std::string>& handlers, Nic& nic) {
  std::map<std::string, unsigned> uses;
  for (const auto& [irq, handler] : handlers) {
    // A few drivers give all their handlers one name.
    const unsigned use = ++uses[handler];
    const SettingId id{SettingKind::NicIrqAffinity, nic.name, use == 1 ? handler : fmt::format("{}#{}", handler, use)};
    const bool under_xen = scan.names.chip_of(files, handlers.begin()->first).starts_with("xen-");
    Vector vector = scan.vectors.read(files, irq, id, handler, under_xen);
    vector.foreign_sharers = scan.names.handlers_of(files, irq).size() > 1;
    ServedQueues served = queues_named_by(handler, nic.name);
    if (handlers.size() == 1 && served == ServedQueues{}) served = {0, 0};
    nic.vectors.push_back({std::move(vector), served.receive, served.transmit});
  }
}

// A NIC that spans PCI functions has vectors on others than its own.
void add_handlers_of(DeviceFiles& files, InterruptNames& names, const std::map<unsigned, IrqId>& irqs,
                     std::map<IrqId, std::string>& handlers) {
  for (const auto& [queue, irq] : irqs) {
    if (const auto& its = names.handlers_of(files, irq); !its.empty()) handlers.try_emplace(irq, its.front());
  }
}

void note_driver_behaviour(DeviceFiles& files, Nic& nic) {
  const NicDriver driver = read_nic_driver(files.root(), nic.name);
  nic.driver_sets_xps = driver.sets_xps;
  nic.only_gro = driver.only_gro;
  for (const auto& [queue, xps] : nic.xps) {
    if (driver.sets_xps) files.setting(xps).driver_value = "";
  }
  for (const NicVector& served : nic.vectors) {
    if (!served.vector.affinity) continue;
    Setting& mask = files.setting(*served.vector.affinity);
    mask.restarts_queue = driver.restarts_queue;
    if (!driver.rewrites_masks || !files.is_held(*served.vector.affinity)) continue;
    const auto hint = files.text(fmt::format("/proc/irq/{}/affinity_hint", number(served.vector.irq)));
    mask.driver_value = CpuSet::parse_mask(hint.value_or("")).value_or(CpuSet{}).list();
  }
}

// A NIC that was cut down to fewer channels keeps the vectors of the others.
void forget_absent_queues(const std::optional<std::set<unsigned>>& transmit_queues, Nic& nic) {
  for (NicVector& served : nic.vectors) {
    if (served.receive_queue >= nic.receive_queues.size()) {
      if (transmit_queues) {
        served.receive_queue.reset();
      } else {
        nic.receive_queues.resize(*served.receive_queue + 1);
      }
    }
    if (transmit_queues && served.transmit_queue && !transmit_queues->contains(*served.transmit_queue)) {
      served.transmit_queue.reset();
    }
  }
}

// The node that /proc/irq/N/node gives for all movable vectors. For a managed one, that file only mirrors the mask.
std::optional<NodeId> node_of_movable_vectors(DeviceFiles& files, const Nic& nic) {
  std::set<int> nodes;
  for (const NicVector& served : nic.vectors) {
    if (served.vector.managed == true) continue;
    const auto node = files.number<int>(fmt::format("/proc/irq/{}/node", number(served.vector.irq)));
    if (node >= 0) nodes.insert(*node);
  }
  return nodes.size() == 1 ? std::optional{NodeId{static_cast<unsigned>(*nodes.begin())}} : std::nullopt;
}

}  // namespace

Nic read_nic(DeviceFiles& files, Scan& scan, const std::string& name) {
  const std::string directory = "/sys/class/net/" + name;
  Nic nic{.name = name, .is_loopback = name == "lo" || files.number<int>(directory + "/type") == ARPHRD_LOOPBACK};
  nic.incarnation = files.root().inode_of(directory);
  // A capture by an earlier release has this file, but empty.
  nic.index = parse_number<unsigned>(files.text(directory + "/ifindex").value_or("")).value_or(0);
  nic.state = files.text(directory + "/operstate").value_or("");

  // A virtio NIC's interrupts and node belong to the device above it.
  const std::string device = files.root().resolve(directory + "/device").value_or("");
  const bool is_nested = base_name(device).starts_with("virtio") && !files.root().exists(device + "/msi_irqs");
  const std::string function = is_nested ? parent_of(device) : device;
  if (is_pci_address(base_name(function))) nic.pci_address = base_name(function);
  if (const auto known = scan.pci.functions.find(nic.pci_address); known != scan.pci.functions.end()) {
    nic.reported_node = known->second.reported_node;
  } else if (!function.empty()) {
    nic.reported_node = files.number<int>(function + "/numa_node");
  }

  const auto transmit_queues = read_nic_queues(files, directory, nic);
  const QueueIrqs irqs = read_queue_irqs(files, nic);
  auto handlers = find_nic_handlers(files, scan.names, nic, function, base_name(device));
  add_handlers_of(files, scan.names, irqs.receive, handlers);
  add_handlers_of(files, scan.names, irqs.transmit, handlers);
  read_nic_vectors(files, scan, handlers, nic);
  split_shared_numbering(handlers, nic);
  take_queues_from(irqs.receive, &NicVector::receive_queue, nic);
  take_queues_from(irqs.transmit, &NicVector::transmit_queue, nic);
  forget_absent_queues(transmit_queues, nic);
  note_driver_behaviour(files, nic);
  if (nic.reported_node.value_or(-1) < 0) nic.irq_node = node_of_movable_vectors(files, nic);
  return nic;
}

}  // namespace nvmebalance::reading
