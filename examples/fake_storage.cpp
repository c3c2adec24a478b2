#include <fmt/format.h>

#include "examples/fake_host.hpp"

namespace nvmebalance {

std::string FakeHost::add_drive(const FakeDrive& drive) {
  const unsigned instance = controllers_++;
  const std::string name = fmt::format("nvme{}", instance);
  const std::string address =
      drive.address.empty() ? fmt::format("{:04x}:{:02x}:00.0", instance / 64, 0x81 + instance % 64) : drive.address;
  const std::string function = add_pci_function(address, 0x010802, drive.node, drive.bridge_node);
  bind_driver(function, "nvme");
  for (const std::string_view which : {"current", "max"}) {
    write(fmt::format("{}/{}_link_speed", function, which), "16.0 GT/s PCIe", 0444);
    write(fmt::format("{}/{}_link_width", function, which), "4", 0444);
  }

  const std::string directory = function + "/nvme/" + name;
  const std::string serial = drive.serial.empty() ? fmt::format("S{}", instance) : drive.serial;
  write(directory + "/transport", "pcie", 0444);
  write(directory + "/address", address, 0444);
  write(directory + "/state", drive.state, 0444);
  write(directory + "/numa_node", std::to_string(drive.node), 0444);
  write(directory + "/serial", fmt::format("{:<20}", serial), 0444);
  write(directory + "/model", fmt::format("{:<40}", drive.model), 0444);
  write(directory + "/subsysnqn", "nqn.2020-01.example:" + serial, 0444);
  link(directory + "/device", function);

  Namespace disk{instance, directory, drive.multipath, {}, drive.rq_affinity};
  for (const FakeQueue& queue : drive.queues) disk.queues.push_back(queue.cpus);
  add_namespace(disk);
  add_drive_vectors(drive, function, name);
  return function;
}

void FakeHost::add_drive_vectors(const FakeDrive& drive, const std::string& function, const std::string& name) {
  const bool xen = drive.vectors == FakeVectors::Xen;
  const auto add = [&](Interrupt interrupt) {
    interrupt.node = drive.node;
    if (xen) interrupt.chip = "xen-pirq";
    if (xen && !interrupt.effective) interrupt.effective = "";
    add_interrupt(function, interrupt);
    if (drive.threaded) add_interrupt_thread(interrupt.irq, interrupt.handlers.substr(0, interrupt.handlers.find(',')));
  };
  const auto mask = [](const FakeQueue& queue) { return queue.affinity.empty() ? queue.cpus : queue.affinity; };

  const unsigned admin = drive.first_irq.value_or(next_irq_);
  if (drive.vectors == FakeVectors::Single) {
    std::string handlers = name + "q0";
    for (std::size_t qid = 1; qid <= drive.queues.size(); ++qid) {
      if (!drive.queues[qid - 1].polled) handlers.insert(0, fmt::format("{}q{},", name, qid));
    }
    add({admin, handlers, mask(drive.queues.at(0)), drive.queues[0].effective});
    return;
  }
  add({admin, name + "q0", drive.admin_affinity});
  for (unsigned qid = 1; qid <= drive.queues.size(); ++qid) {
    const FakeQueue& queue = drive.queues[qid - 1];
    if (queue.polled) continue;
    add({.irq = admin + qid,
         .handlers = fmt::format("{}q{}", name, qid),
         .affinity = mask(queue),
         .effective = queue.effective,
         .managed = drive.vectors == FakeVectors::Managed});
  }
}

std::string FakeHost::add_tcp_controller(const FakeTcpController& controller) {
  if (!root_.exists("/sys/module/nvme_tcp")) load_tcp_module({});
  const unsigned instance = controllers_++;
  const std::string directory = fmt::format("/sys/devices/virtual/nvme-fabrics/ctl/nvme{}", instance);
  std::string address = fmt::format("traddr={},trsvcid={}", controller.traddr, controller.trsvcid);
  if (!controller.host_traddr.empty()) address += ",host_traddr=" + controller.host_traddr;
  if (!controller.host_iface.empty()) address += ",host_iface=" + controller.host_iface;
  write(directory + "/transport", "tcp", 0444);
  write(directory + "/address", address, 0444);
  write(directory + "/state", controller.state, 0444);
  write(directory + "/numa_node", "-1", 0444);
  write(directory + "/serial", fmt::format("T{:<19}", controller.multipath.value_or(instance)), 0444);
  write(directory + "/model", fmt::format("{:<40}", "Example Array"), 0444);
  write(directory + "/subsysnqn", controller.nqn, 0444);
  for (std::size_t index = 0; index < controller.io_cpu.size(); ++index) {
    write(fmt::format("{}/queues/{}/io_cpu", directory, index + 1), controller.io_cpu[index]);
  }
  add_namespace({.controller = instance,
                 .controller_path = directory,
                 .multipath = controller.multipath.value_or(instance),
                 .queues = controller.queues.empty() ? std::vector{possible_.list()} : controller.queues,
                 .rq_affinity = controller.rq_affinity,
                 .iopolicy = controller.iopolicy});
  if (!controller.interface.empty()) add_route(controller.traddr, controller.interface);
  return directory;
}

void FakeHost::load_tcp_module(const FakeTcpModule& module) {
  const std::string parameters = "/sys/module/nvme_tcp/parameters/";
  const std::string workqueue = "/sys/devices/virtual/workqueue/nvme_tcp_wq";
  root_.remove("/sys/module/nvme_tcp");
  root_.remove(workqueue);
  write(parameters + "so_priority", "0");
  if (module.cpu_affinity_list) write(parameters + "cpu_affinity_list", *module.cpu_affinity_list);
  if (module.workqueue == FakeWorkqueue::AlwaysBound) return;

  const bool unbound = module.workqueue == FakeWorkqueue::Unbound;
  write(parameters + "wq_unbound", unbound ? "Y" : "N");
  write(workqueue + "/per_cpu", unbound ? "0" : "1", 0444);
  if (!unbound) return;
  write(workqueue + "/cpumask", mask_of(module.cpus.empty() ? possible_ : CpuSet::parse_list(module.cpus).value()));
  write(workqueue + "/affinity_scope", module.scope);
  write(workqueue + "/affinity_strict", module.strict ? "1" : "0");
}

void FakeHost::add_namespace(const Namespace& disk) {
  const std::string controller = fmt::format("nvme{}", disk.controller);
  const unsigned instance = disk.multipath.value_or(disk.controller);
  const std::string subsystem = fmt::format("/sys/devices/virtual/nvme-subsystem/nvme-subsys{}", instance);
  write(disk.controller_path + "/queue_count", std::to_string(disk.queues.size() + 1), 0444);
  write(subsystem + "/iopolicy", disk.iopolicy);
  link("/sys/class/nvme/" + controller, disk.controller_path);
  link(fmt::format("/sys/class/nvme-subsystem/nvme-subsys{}", instance), subsystem);
  link(subsystem + '/' + controller, disk.controller_path);

  const auto add_disk = [&](const std::string& parent, const std::string& name, bool hidden) {
    const std::string directory = parent + '/' + name;
    const unsigned minor = disks_++;
    write(directory + "/hidden", hidden ? "1" : "0", 0444);
    write(directory + "/nsid", "1", 0444);
    link(directory + "/device", parent);
    link("/sys/block/" + name, directory);
    link("/sys/class/block/" + name, directory);
    append("/proc/diskstats", fmt::format(" 259 {:>7} {} 0 0 0 0 0 0 0 0 0 0 0", minor, name));
    if (!hidden) {
      write(directory + "/dev", fmt::format("259:{}", minor), 0444);
      link(fmt::format("/sys/dev/block/259:{}", minor), directory);
    }
    return directory;
  };
  const std::string head = fmt::format("nvme{}n1", instance);
  const std::string directory =
      disk.multipath ? add_disk(disk.controller_path, fmt::format("nvme{}c{}n1", instance, disk.controller), true)
                     : add_disk(disk.controller_path, head, false);
  if (disk.multipath && !root_.exists(subsystem + '/' + head)) add_disk(subsystem, head, false);

  write(directory + "/queue/rq_affinity", std::to_string(disk.rq_affinity));
  for (std::size_t index = 0; index < disk.queues.size(); ++index) {
    const CpuSet cpus = CpuSet::parse_list(disk.queues[index]).value();
    std::string listed;
    for (const CpuId cpu : cpus) {
      root_.add_directory(fmt::format("{}/mq/{}/cpu{}", directory, index, number(cpu)));
      listed += fmt::format("{}{}", listed.empty() ? "" : ", ", number(cpu));
    }
    if (!cpus.empty()) write(fmt::format("{}/mq/{}/cpu_list", directory, index), listed, 0444);
  }
}

}  // namespace nvmebalance
