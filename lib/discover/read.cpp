#include "discover/read.hpp"

#include <algorithm>

#include "discover/block/read_volumes.hpp"
#include "discover/cgroup/read_applications.hpp"
#include "discover/cpu/read_processors.hpp"
#include "discover/irq/irqbalance.hpp"
#include "discover/net/read_nic.hpp"
#include "discover/net/read_routes.hpp"
#include "discover/net/read_steering.hpp"
#include "discover/nvme/find_controllers.hpp"
#include "discover/nvme/probe_store.hpp"
#include "discover/nvme/read_controller.hpp"
#include "discover/nvme/read_module.hpp"
#include "discover/nvme/read_tcp.hpp"
#include "discover/pci/read_pci.hpp"

namespace nvmebalance {
namespace reading {
namespace {

void add_controllers(DeviceFiles& host, const ReadOptions& options, Scan& scan, Snapshot& snapshot) {
  const Root& root = host.root();
  std::set<std::string> keys;
  for (Controller& controller : find_controllers(host, snapshot.pci, scan.names)) {
    DeviceFiles files{root, options};
    read_controller(files, scan, controller);
    if (!controller.path.empty() && files.has_gone(controller.path)) continue;  // it went while we read it
    keys.insert(controller.key);
    controller.probed_node = read_probed_node(root, controller);
    snapshot.controllers.push_back(std::move(controller));
    files.add_to(snapshot, {Owner::Controller});
  }
  for (const auto& [address, function] : snapshot.pci.functions) {
    if (!function.is_nvme() || keys.contains(address)) continue;
    snapshot.controllers.push_back({.transport = "pcie",
                                    .address = address,
                                    .key = address,
                                    .path = function.path,
                                    .reported_node = function.reported_node});
  }
}

// The present name of an interface that had `name` when we changed it; none if it is not found by its inode.
std::optional<std::string> follow_interface(DeviceFiles& files, const ReadOptions& options, const std::string& name) {
  const auto known = options.interfaces.find(name);
  if (known == options.interfaces.end()) return std::nullopt;
  const auto is_it = [&](const std::string& candidate) {
    return files.root().inode_of("/sys/class/net/" + candidate) == known->second;
  };
  if (is_it(name)) return name;
  const std::vector<std::string> all = files.names("/sys/class/net");
  const auto renamed = std::ranges::find_if(all, is_it);
  return renamed == all.end() ? std::nullopt : std::optional{*renamed};
}

void add_nics(DeviceFiles& host, const ReadOptions& options, Scan& scan, Snapshot& snapshot) {
  std::set<std::string> names;
  for (const Controller& controller : snapshot.controllers) {
    if (controller.connection) names.insert(controller.connection->ports.begin(), controller.connection->ports.end());
  }
  std::set<std::string> held;
  for (const SettingId& id : options.held) {
    if (kind_of(id.kind).owner == Owner::Nic && !id.device.empty() && !mentions(id.device, "/")) held.insert(id.device);
  }
  std::set<std::string> followed;
  for (const std::string& name : held) {
    const auto present = follow_interface(host, options, name);
    if (present) followed.insert(*present);
    names.insert(present.value_or(name));
  }
  for (const std::string& name : names) {
    DeviceFiles files{host.root(), options};
    Nic nic = read_nic(files, scan, name);
    read_steering(files, snapshot.controllers, nic);
    if (files.has_gone("/sys/class/net/" + name)) {
      if (followed.contains(name)) snapshot.partly_read.insert(Owner::Nic);  // it may have been renamed just now
      continue;
    }
    snapshot.nics[name] = std::move(nic);
    files.add_to(snapshot, {Owner::Nic});
  }
  for (Controller& controller : snapshot.controllers) {
    if (!controller.connection) continue;
    std::erase_if(controller.connection->ports, [&](const std::string& port) { return !snapshot.nics.contains(port); });
  }
}

// Those with RFS switched on. Of an interface that is not in the snapshot, only the first is read.
std::set<SettingId> find_rfs_queues(DeviceFiles& files, const Snapshot& snapshot) {
  std::set<SettingId> queues;
  for (const auto& [id, setting] : snapshot.settings) {
    if (id.kind == SettingKind::RfsFlows && setting.value != "0") queues.insert(id);
  }
  for (const std::string& name : files.names("/sys/class/net")) {
    if (snapshot.nics.contains(name)) continue;
    const auto flows = files.text_if_permitted("/sys/class/net/" + name + "/queues/rx-0/rps_flow_cnt");
    if (parse_number<unsigned>(flows.value_or("")) > 0U) queues.insert({SettingKind::RfsFlows, name, "rx-0"});
  }
  return queues;
}

void add_rfs_table(DeviceFiles& files, const ReadOptions& options, Snapshot& snapshot) {
  const SettingId id{SettingKind::RfsTable, "net.core", ""};
  const std::string path = "/proc/sys/net/core/rps_sock_flow_entries";
  const auto value = files.value(id, path);
  if (!value) {
    // The file never goes away, but only the host's own network namespace has it.
    snapshot.in_other_network_namespace = files.has_gone(path);
    if (options.held.contains(id)) snapshot.unread.try_emplace(id);
    return;
  }
  // It has no incarnation: a sysctl's inode changes whenever the kernel drops it from its cache.
  Setting table{.path = path, .value = *value};
  if (!snapshot.nics.empty() || options.held.contains(id)) table.dependents = find_rfs_queues(files, snapshot);
  snapshot.rfs_table = files.add(id, std::move(table));
}

// Settings whose value the reading cannot vouch for, although no read failed.
void note_unread(const Root& root, const ReadOptions& options, Snapshot& snapshot) {
  for (const SettingId& id : options.blocked) snapshot.unread.try_emplace(id);
  const auto is_missing_thread = [&](const SettingId& id) {
    return kind_of(id.kind).lever == Lever::Thread && !snapshot.settings.contains(id);
  };
  // Another PID namespace shows no kernel thread.
  if (std::ranges::none_of(options.held, is_missing_thread) || root.trimmed_text("/proc/2/comm") == "kthreadd") return;
  for (const SettingId& id : options.held) {
    if (is_missing_thread(id)) snapshot.unread.try_emplace(id);
  }
}

}  // namespace
}  // namespace reading

Snapshot read_snapshot(const Root& root, const ReadOptions& options) {
  using namespace reading;
  Snapshot snapshot;
  DeviceFiles processors{root, options};
  const Kernel kernel = read_kernel(processors);
  snapshot.processors = read_processors(processors, kernel, options);
  snapshot.forced_irq_threads = kernel.forces_irq_threads;
  snapshot.lone_cpu_queues_end_inline = kernel.is_from(6, 1) && !kernel.is_from(6, 5);
  processors.add_to(snapshot, {});
  // Without sysfs, as in a chroot, every device would seem to have gone.
  if (!root.exists("/sys/devices")) snapshot.partly_read = {Owner::Controller, Owner::Nic, Owner::Host};
  read_irqbalance(root, options.irqbalance_pid, snapshot);

  snapshot.pci = read_pci_tree(root, snapshot.warnings);
  Scan scan{snapshot.pci, InterruptNames{root}, VectorReader{root, kernel}};
  DeviceFiles storage{root, options};
  add_controllers(storage, options, scan, snapshot);
  assume_one_node_unless_contradicted(snapshot);
  read_tcp_workers(storage, kernel, snapshot);
  read_module(storage, kernel, snapshot);
  storage.add_to(snapshot, {Owner::Controller, Owner::Host});

  DeviceFiles block{root, options};
  read_multipath(block, kernel, snapshot);
  snapshot.volumes = read_volumes(block, snapshot.controllers);
  block.add_to(snapshot, {});

  DeviceFiles network{root, options};
  read_routes(network, snapshot.controllers);
  add_nics(network, options, scan, snapshot);
  add_rfs_table(network, options, snapshot);
  network.add_to(snapshot, {Owner::Nic});

  DeviceFiles units{root, options};
  read_applications(units, kernel, options, snapshot);
  units.add_to(snapshot, {Owner::Unit});

  note_unread(root, options, snapshot);
  scan.vectors.infer_unmanaged(snapshot);
  return snapshot;
}

}  // namespace nvmebalance
