#include "discover/nvme/read_controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "discover/nvme/find_controllers.hpp"
#include "discover/nvme/read_module.hpp"
#include "discover/nvme/read_tcp.hpp"

namespace nvmebalance::reading {
namespace {

constexpr unsigned highest_qid = 65535;

using Queues = std::map<QueueId, Queue>;

// Returns the directory of the PCI function, or whatever else is the controller's parent device.
std::string identify_pcie(DeviceFiles& files, const PciTree& pci, Controller& controller) {
  std::string function = controller.path.empty() ? "" : files.root().resolve(controller.path + "/device").value_or("");
  for (std::string above = controller.path; !above.empty(); above = parent_of(above)) {
    if (!is_pci_address(base_name(above))) continue;
    function = above;
    break;
  }
  if (is_pci_address(base_name(function))) controller.address = base_name(function);
  if (!is_pci_address(controller.address)) controller.address.clear();
  controller.key = controller.address.empty() ? controller.name : controller.address;

  if (const auto known = pci.functions.find(controller.address); known != pci.functions.end()) {
    controller.reported_node = known->second.reported_node;
    return known->second.path;
  }
  if (!function.empty()) controller.reported_node = files.number<int>(function + "/numa_node");
  return function;
}

// The kernel picks the source address anew at each reconnect, and shows it only while connected.
std::string fabrics_key(const Controller& controller) {
  std::string key = controller.name;
  for (const std::string_view field : split(controller.address, ",")) {
    if (!field.starts_with("src_addr=")) key += fmt::format(",{}", field);
  }
  return fmt::format("{},{}", key, controller.nqn);
}

bool is_below_nvme_function(const PciTree& pci, const std::string& path) {
  const auto function = pci.functions.find(base_name(parent_of(parent_of(path))));
  return function != pci.functions.end() && function->second.is_nvme();
}

bool is_controller_state(std::string_view text) {
  constexpr std::array<std::string_view, 10> states{
      "new",  "live",          "resetting",  "connecting",  "deleting", "deleting (no IO)",
      "dead", "unknown state", "only-admin", "reconnecting"};  // the last two in old kernels
  return std::ranges::find(states, text) != states.end();
}

std::string guess_transport(const Controller& controller) {
  if (mentions(controller.address, "trsvcid=")) return "tcp";
  return mentions(controller.address, "traddr=") || mentions(controller.path, "/nvme-fabrics/") ? "unknown" : "pcie";
}

// Returns the directory of the PCI function, if there is one.
std::string identify(DeviceFiles& files, const PciTree& pci, Controller& controller) {
  if (!controller.path.empty()) {
    const auto attribute = [&](const char* name) { return files.text(controller.path + '/' + name).value_or(""); };
    controller.state = attribute("state");
    if (!controller.state.empty() && !is_controller_state(controller.state)) {
      files.warn(controller.path + "/state", quote(controller.state) + " is not a controller's state");
    }
    controller.transport = attribute("transport");
    controller.address = attribute("address");
    controller.serial = attribute("serial");
    controller.model = attribute("model");
    controller.nqn = attribute("subsysnqn");
  }
  if (controller.transport.empty()) controller.transport = guess_transport(controller);
  if (controller.transport != "pcie" && is_below_nvme_function(pci, controller.path)) {
    files.warn(controller.path + "/transport", quote(controller.transport) + " is not the transport of a PCIe drive");
    controller.transport = "pcie";
  }
  std::string function;
  if (controller.transport == "pcie") {
    function = identify_pcie(files, pci, controller);
  } else {
    controller.key = fabrics_key(controller);
  }
  if (!controller.reported_node && !controller.path.empty()) {
    controller.reported_node = files.number<int>(controller.path + "/numa_node");
  }
  return function;
}

// All of a controller's disks share one map.
Queues read_queue_map(DeviceFiles& files, const std::vector<Disk>& disks) {
  Queues queues;
  for (auto disk = disks.begin(); disk != disks.end() && queues.empty(); ++disk) {
    for (const unsigned index : files.numbered(disk->path + "/mq", "", highest_qid - 1)) {
      const std::string directory = fmt::format("{}/mq/{}", disk->path, index);
      CpuSet cpus;
      for (const unsigned cpu : files.numbered(directory, "cpu", number(highest_cpu))) cpus.insert(CpuId{cpu});
      // cpu_list is only the fallback, because it leaves out isolated CPUs, which still submit here.
      if (cpus.empty()) cpus = CpuSet::list_or_empty(files.text_with_deadline(directory + "/cpu_list").value_or(""));
      queues[QueueId{index + 1}] = {.id = QueueId{index + 1}, .cpus = std::move(cpus)};
    }
  }
  return queues;
}

// The queues that each IRQ serves, in ascending order.
std::map<IrqId, std::set<QueueId>> queues_by_irq(DeviceFiles& files, InterruptNames& names,
                                                 const std::vector<IrqId>& irqs, const std::string& controller) {
  std::map<IrqId, std::set<QueueId>> served;
  std::set<QueueId> seen;
  for (const IrqId irq : irqs) {
    for (const std::string& handler : names.handlers_of(files, irq)) {
      const auto queue = parse_queue_handler(handler);
      if (queue && queue->first == controller && seen.insert(queue->second).second) served[irq].insert(queue->second);
    }
  }
  return served;
}

void read_vectors(DeviceFiles& files, Scan& scan, const std::string& function, Controller& controller, Queues& queues) {
  auto served = queues_by_irq(files, scan.names, InterruptNames::irqs_of(files, function), controller.name);
  if (served.empty()) served = queues_by_irq(files, scan.names, scan.names.all_irqs(files), controller.name);
  if (served.empty()) return;

  const std::string& chip = scan.names.chip_of(files, served.begin()->first);
  controller.behind_vmd = mentions(chip, "VMD");
  controller.module_knows_chip = module_knows_chip(chip);
  for (const auto& [irq, qids] : served) {
    const std::string item = queue_item(*qids.rbegin());
    const std::string owner = controller.name + item;
    // The driver leaves its first vector unmanaged, and Xen drops the flag from all.
    const bool never_managed = qids.contains(admin_queue) || chip.starts_with("xen-");
    Vector vector =
        scan.vectors.read(files, irq, {SettingKind::IrqAffinity, controller.key, item}, owner, never_managed);
    if (controller.behind_vmd) vector.managed = true;  // it fires wherever the bridge's vector does
    vector.foreign_sharers = scan.names.handlers_of(files, irq).size() > qids.size();
    vector.thread = scan.vectors.read_thread(files, irq, {SettingKind::ThreadAffinity, controller.key, item}, owner);
    for (const QueueId qid : qids) {
      queues[qid].id = qid;
      queues[qid].vector = vector;
    }
  }
}

// With no disk to show the map, a managed vector's mask does: the kernel makes one from the other.
void take_map_from_masks(const Settings& settings, Queues& queues) {
  for (auto& [qid, queue] : queues) {
    if (qid != admin_queue && queue.vector && queue.vector->affinity && queue.vector->managed != false) {
      queue.cpus = settings.at(*queue.vector->affinity).cpus();
    }
  }
}

// Poll queues come after all that have vectors, and map the same CPUs again.
void mark_poll_queues(std::vector<Queue>& queues) {
  CpuSet interrupted;
  for (const Queue& queue : queues) {
    if (queue.vector) interrupted |= queue.cpus;
  }
  for (auto queue = queues.rbegin(); queue != queues.rend() && !queue->vector; ++queue) {
    queue->polled = queue->cpus.intersects(interrupted);
  }
}

}  // namespace

void read_controller(DeviceFiles& files, Scan& scan, Controller& controller) {
  const std::string function = identify(files, scan.pci, controller);
  controller.admin_only = controller.transport != "pcie" && files.text(controller.path + "/queue_count") == "1";
  if (controller.transport == "tcp") controller.connection = read_connection(files, controller);
  // Its queues are being torn down or rebuilt, under locks that a read of the disk's files would wait for.
  if (!controller.is_live()) return;

  for (Disk& disk : controller.disks) {
    const SettingId id{SettingKind::RqAffinity, controller.key, disk.head.substr(disk.head.rfind('n'))};
    disk.rq_affinity = files.add_file(id, disk.path + "/queue/rq_affinity");
  }
  Queues queues = read_queue_map(files, controller.disks);
  if (controller.transport == "pcie") {
    const bool has_map = !queues.empty();
    read_vectors(files, scan, function, controller, queues);
    if (!has_map) take_map_from_masks(files.settings(), queues);
  }
  controller.queues.reserve(queues.size());
  for (auto& [qid, queue] : queues) controller.queues.push_back(std::move(queue));
  mark_poll_queues(controller.queues);
  if (controller.connection) read_tcp_queues(files, controller);
}

}  // namespace nvmebalance::reading
