#include "examples/fake_host.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

CpuSet fake_cpus(std::string_view list) { return CpuSet::parse_list(list).value(); }

unsigned fake_node_id(const FakeMachine& machine, std::size_t position) {
  return machine.nodes[position].id.value_or(static_cast<unsigned>(position));
}

}  // namespace

FakeHost::FakeHost(const FakeMachine& machine) {
  CpuSet nodes, with_cpus, with_memory;  // node numbers, which are listed as CPUs are
  for (std::size_t position = 0; position < machine.nodes.size(); ++position) {
    const FakeNode& node = machine.nodes[position];
    const CpuId id{fake_node_id(machine, position)};
    possible_ |= fake_cpus(node.cpus);
    nodes.insert(id);
    if (!node.cpus.empty()) with_cpus.insert(id);
    if (node.has_memory) with_memory.insert(id);
  }
  online_ = possible_ - fake_cpus(machine.offline);

  write("/sys/devices/system/cpu/possible", possible_.list());
  write("/sys/devices/system/cpu/present", possible_.list());
  write("/sys/devices/system/cpu/online", online_.list());
  write("/sys/devices/system/cpu/isolated", machine.isolated);
  write("/sys/devices/system/node/online", nodes.list());
  write("/sys/devices/system/node/has_cpu", with_cpus.list());
  write("/sys/devices/system/node/has_memory", with_memory.list());
  for (std::size_t position = 0; position < machine.nodes.size(); ++position) add_node(machine, position);

  write("/sys/devices/virtual/workqueue/cpumask", mask_of(possible_ - fake_cpus(machine.isolated)));
  write("/proc/irq/default_smp_affinity", mask_of(possible_));
  write("/proc/sys/kernel/osrelease", machine.kernel);
  write("/proc/sys/net/core/rps_sock_flow_entries", "0");
  write("/proc/cmdline", machine.cmdline);
  write("/proc/net/route", "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT");
  std::string heading;
  for (const CpuId cpu : online_) heading += fmt::format("       CPU{}", number(cpu));
  write("/proc/interrupts", heading);
  add_interface("/sys/devices/virtual/net/lo", "lo");
  write("/sys/class/net/lo/type", "772");
}

FakeHost FakeHost::standard() {
  FakeHost host;
  host.add_drive();
  return host;
}

void FakeHost::add_node(const FakeMachine& machine, std::size_t position) {
  const FakeNode& node = machine.nodes[position];
  const unsigned id = fake_node_id(machine, position);
  const CpuSet cpus = fake_cpus(node.cpus);
  std::string distances;
  CpuSet package;
  for (std::size_t other = 0; other < machine.nodes.size(); ++other) {
    distances += other == position ? "10 " : "21 ";
    if (other / machine.nodes_per_package == position / machine.nodes_per_package) {
      package |= fake_cpus(machine.nodes[other].cpus) & online_;
    }
  }
  const std::string directory = fmt::format("/sys/devices/system/node/node{}/", id);
  write(directory + "cpulist", (cpus & online_).list());
  write(directory + "cpumap", mask_of(cpus & online_));
  write(directory + "distance", node.distances.empty() ? trim(distances) : node.distances);
  write(directory + "meminfo", fmt::format("Node {} MemTotal: {:>14} kB", id, node.has_memory ? 1 << 26 : 0));

  for (const CpuId cpu : cpus) {
    write(fmt::format("/sys/devices/system/cpu/cpu{}/online", number(cpu)), online_.contains(cpu) ? "1" : "0");
    if (!online_.contains(cpu)) continue;
    CpuSet core{cpu};
    if (const unsigned offset = machine.sibling_offset; offset != 0) {
      core.insert(CpuId{number(cpu) / offset % 2 == 0 ? number(cpu) + offset : number(cpu) - offset});
    }
    add_cpu(cpu, core & online_, cpus & online_, package, position / machine.nodes_per_package);
  }
}

void FakeHost::add_cpu(CpuId cpu, const CpuSet& core, const CpuSet& node, const CpuSet& package,
                       std::size_t package_id) {
  const std::string directory = fmt::format("/sys/devices/system/cpu/cpu{}/", number(cpu));
  const auto write_group = [&](const std::string& name, const CpuSet& group) {
    root_.add_file(directory + name, mask_of(group) + '\n', 0444);
  };
  write_group("topology/thread_siblings", core);
  write_group("topology/core_siblings", package);
  write(directory + "topology/physical_package_id", std::to_string(package_id), 0444);
  for (const unsigned level : {2, 3}) {
    write(fmt::format("{}cache/index{}/level", directory, level), std::to_string(level), 0444);
    write(fmt::format("{}cache/index{}/type", directory, level), "Unified", 0444);
    write_group(fmt::format("cache/index{}/shared_cpu_map", level), level == 2 ? core : node);
  }
}

std::string FakeHost::add_pci_function(const std::string& address, unsigned class_code, int node,
                                       std::optional<int> bridge_node) {
  const auto add = [&](const std::string& parent, const std::string& name, unsigned code, int its_node) {
    const std::string directory = parent + '/' + name;
    write(directory + "/class", fmt::format("{:#08x}", code), 0444);
    write(directory + "/numa_node", std::to_string(its_node));
    write(directory + "/local_cpulist", cpus_near(its_node).list(), 0444);
    link("/sys/bus/pci/devices/" + name, directory);
    return directory;
  };
  const auto add_bus = [&](const std::string& parent, const std::string& name) {
    const std::string directory = parent + "/pci_bus/" + name;
    write(directory + "/cpulistaffinity", cpus_near(bridge_node.value_or(node)).list(), 0444);
    link("/sys/class/pci_bus/" + name, directory);
  };

  const auto parts = split(address, ":");
  const unsigned bus = parse_number<unsigned>(parts.at(1), 16).value();
  const std::string root_bus = fmt::format("{}:{:02x}", parts[0], bus & 0x80);
  std::string parent = "/sys/devices/pci" + root_bus;
  add_bus(parent, root_bus);
  if (const unsigned port = bus & 0x7f; port != 0) {
    constexpr unsigned bridge_class = 0x060400;
    parent = add(parent, fmt::format("{}:{:02x}.{}", root_bus, port % 32, port / 32), bridge_class,
                 bridge_node.value_or(node));
    add_bus(parent, fmt::format("{}:{:02x}", parts[0], bus));
  }
  return add(parent, address, class_code, node);
}

void FakeHost::bind_driver(const std::string& function, const std::string& driver) {
  root_.add_directory("/sys/bus/pci/drivers/" + driver);
  link(function + "/driver", "/sys/bus/pci/drivers/" + driver);
}

void FakeHost::add_interrupt(const std::string& function, const Interrupt& interrupt) {
  const CpuSet affinity = interrupt.affinity.empty() ? possible_ : fake_cpus(interrupt.affinity);
  const CpuSet usable = affinity & online_;
  const std::string effective = interrupt.effective.value_or(usable.empty() ? "" : CpuSet{usable.front()}.list());
  const unsigned permissions = interrupt.managed ? 0444 : 0644;
  const std::string proc = fmt::format("/proc/irq/{}/", interrupt.irq);
  write(proc + "smp_affinity_list", affinity.list(), permissions);
  write(proc + "smp_affinity", mask_of(affinity), permissions);
  write(proc + "effective_affinity_list", effective, 0444);
  write(proc + "node", std::to_string(interrupt.node), 0444);

  std::string listed, counts, columns;
  for (const std::string_view handler : split(interrupt.handlers, ",")) {
    root_.add_directory(proc + std::string{handler});
    listed += fmt::format("{}{}", listed.empty() ? "" : ", ", handler);
  }
  for (const CpuId cpu : possible_) {
    counts += counts.empty() ? "0" : ",0";
    if (online_.contains(cpu)) columns += "          0";
  }
  const std::string sys = fmt::format("/sys/kernel/irq/{}/", interrupt.irq);
  write(sys + "actions", interrupt.handlers, 0444);
  write(sys + "chip_name", interrupt.chip, 0444);
  write(sys + "per_cpu_count", counts, 0444);
  append("/proc/interrupts",
         fmt::format("{:>4}:{}  {} 0-edge      {}", interrupt.irq, columns, interrupt.chip, listed));
  write(fmt::format("{}/msi_irqs/{}", function, interrupt.irq), "msix", 0444);
  next_irq_ = std::max(next_irq_, interrupt.irq + 1);
}

void FakeHost::add_interrupt_thread(unsigned irq, const std::string& handler) {
  const std::string directory = fmt::format("/proc/{}/", 1000 + irq);
  const std::string name = fmt::format("irq/{}-{}", irq, handler);
  const std::string effective = root_.read(fmt::format("/proc/irq/{}/effective_affinity_list", irq)).value();
  write(directory + "comm", name);
  write(directory + "status", fmt::format("Name:\t{}\nPPid:\t2\nCpus_allowed_list:\t{}", name, trim(effective)), 0444);
  const std::string children = "/proc/2/task/2/children";
  root_.add_file(children, fmt::format("{}{} ", root_.read(children).value_or(""), 1000 + irq), 0444);
  write("/proc/2/comm", "kthreadd");
  write("/sys/module/nvme/parameters/use_threaded_interrupts", "1", 0444);
}

void FakeHost::write(const std::string& path, std::string_view line, unsigned permissions) {
  root_.add_file(real_path(path), std::string{line} + '\n', permissions);
}

void FakeHost::remove(const std::string& path) { root_.remove(real_path(path)); }

void FakeHost::append(const std::string& path, std::string_view line) {
  write(path, root_.read(path).value_or("").append(line), 0444);
}

// Relative, as in sysfs, so that the tree also works once it is unpacked into a directory.
void FakeHost::link(const std::string& path, const std::string& target) {
  const std::filesystem::path from = std::filesystem::path{path}.parent_path();
  const std::filesystem::path to{target};
  root_.add_link(path, (to.parent_path().lexically_relative(from) / to.filename()).lexically_normal().string());
}

std::string FakeHost::real_path(const std::string& path) const {
  const auto slash = path.rfind('/');
  if (slash == 0 || slash == std::string::npos) return path;
  const std::string parent = path.substr(0, slash);
  const auto known = root_.entries().find(parent);
  if (known != root_.entries().end() && known->second.type == MemoryRoot::Entry::Type::Directory) return path;
  const auto resolved = root_.resolve(parent);
  return (resolved ? *resolved : real_path(parent)) + path.substr(slash);
}

// The kernel pads a mask with zeros to the width of the possible CPUs.
std::string FakeHost::mask_of(const CpuSet& cpus) const {
  std::string mask = cpus.mask();
  for (const std::size_t width = possible_.mask().size(); mask.size() < width;) {
    mask = fmt::format("{}{}", mask.size() % 9 == 8 ? ',' : '0', mask);
  }
  return mask;
}

CpuSet FakeHost::cpus_near(int node) const {
  const auto list = root_.read(fmt::format("/sys/devices/system/node/node{}/cpulist", node));
  return list ? fake_cpus(*list) : online_;
}

}  // namespace nvmebalance
