#include "discover/read.hpp"

#include <algorithm>

#include "discover/cpu/read_processors.hpp"
#include "discover/irq/irqbalance.hpp"
#include "discover/net/read_nic.hpp"
#include "discover/net/read_routes.hpp"
#include "discover/nvme/find_controllers.hpp"
#include "discover/nvme/probe_store.hpp"
#include "discover/nvme/read_controller.hpp"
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
    if (!controller.path.empty() && !root.exists(controller.path)) continue;  // it went while we read it
    keys.insert(controller.key);
    controller.probed_node = read_probed_node(root, controller);
    snapshot.controllers.push_back(std::move(controller));
    files.hand_over(snapshot);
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

void add_nics(const Root& root, const ReadOptions& options, Scan& scan, Snapshot& snapshot) {
  std::set<std::string> names;
  for (const Controller& controller : snapshot.controllers) {
    if (controller.connection) names.insert(controller.connection->ports.begin(), controller.connection->ports.end());
  }
  for (const SettingId& id : options.held) {
    if (belongs_to_a_nic(id.kind) && !id.device.empty() && !mentions(id.device, "/")) names.insert(id.device);
  }
  for (const std::string& name : names) {
    DeviceFiles files{root, options};
    Nic nic = read_nic(files, scan, name);
    if (!root.exists("/sys/class/net/" + name)) continue;
    snapshot.nics[name] = std::move(nic);
    files.hand_over(snapshot);
  }
  for (Controller& controller : snapshot.controllers) {
    if (!controller.connection) continue;
    std::erase_if(controller.connection->ports, [&](const std::string& port) { return !snapshot.nics.contains(port); });
  }
}

// It has no incarnation: a sysctl's inode changes whenever the kernel drops it from its cache.
std::optional<SettingId> read_rfs_table(DeviceFiles& files) {
  const SettingId id{SettingKind::RfsTable, "net.core", ""};
  const std::string path = "/proc/sys/net/core/rps_sock_flow_entries";
  const auto value = files.value(id, path);
  return value ? std::optional{files.add(id, {.path = path, .value = *value})} : std::nullopt;
}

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
  processors.hand_over(snapshot);
  read_irqbalance(root, options.irqbalance_pid, snapshot);

  snapshot.pci = read_pci_tree(root, snapshot.warnings);
  Scan scan{snapshot.pci, InterruptNames{root}, VectorReader{root, kernel}};
  DeviceFiles storage{root, options};
  add_controllers(storage, options, scan, snapshot);
  assume_one_node_unless_contradicted(snapshot);
  read_tcp_workers(storage, kernel, snapshot);
  storage.hand_over(snapshot);

  DeviceFiles network{root, options};
  read_routes(network, snapshot.controllers);
  snapshot.rfs_table = read_rfs_table(network);
  add_nics(root, options, scan, snapshot);
  if (!snapshot.nics.empty() || (snapshot.rfs_table && options.held.contains(*snapshot.rfs_table))) {
    snapshot.rfs_queues = find_rfs_queues(network, snapshot);
  }
  network.hand_over(snapshot);

  scan.vectors.settle_unknown(snapshot);
  return snapshot;
}

}  // namespace nvmebalance
