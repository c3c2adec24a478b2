#include "discover/cpu/read_processors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "discover/cpu/cpu_groups.hpp"

namespace nvmebalance::reading {
namespace {

std::string cpu_file(std::string_view name) { return fmt::format("/sys/devices/system/cpu/{}", name); }

bool has_memory(DeviceFiles& files, const std::string& directory) {
  const std::string meminfo = files.text(directory + "/meminfo").value_or("");
  const auto words = split(meminfo);
  const auto total = std::ranges::find(words, "MemTotal:");
  return words.end() - total < 2 || total[1] != "0";
}

std::vector<Node> read_nodes(DeviceFiles& files) {
  const std::string top = "/sys/devices/system/node";
  const auto ids = files.numbered(top, "node", number(highest_node));
  const CpuSet with_memory = files.cpu_list(top + "/has_memory").value_or(CpuSet{});  // node numbers
  std::vector<Node> nodes;
  for (const unsigned id : ids) {
    const std::string directory = fmt::format("{}/node{}", top, id);
    Node node{.id = NodeId{id}, .cpus = files.cpu_list(directory + "/cpulist").value_or(CpuSet{})};
    if (node.cpus.empty()) node.cpus = files.cpu_mask(directory + "/cpumap").value_or(CpuSet{});
    node.has_memory = with_memory.empty() ? has_memory(files, directory) : with_memory.contains(CpuId{id});

    const std::string row = files.text(directory + "/distance").value_or("");
    const auto figures = split(row);
    for (std::size_t column = 0; figures.size() == ids.size() && column < ids.size(); ++column) {
      if (const auto figure = parse_number<std::uint8_t>(figures[column])) {
        node.distances.emplace_hint(node.distances.end(), NodeId{ids[column]}, *figure);
      }
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

CpuSet cpus_in_cpuinfo(DeviceFiles& files) {
  CpuSet cpus;
  const std::string cpuinfo = files.text("/proc/cpuinfo").value_or("");
  for (const std::string_view line : split(cpuinfo, "\n")) {
    const auto fields = split(line, ":");
    const auto cpu = fields.size() == 2 && fields[0] == "processor" ? parse_number<unsigned>(fields[1]) : std::nullopt;
    if (cpu && CpuId{*cpu} <= highest_cpu) cpus.insert(CpuId{*cpu});
  }
  return cpus;
}

CpuSet read_online_cpus(DeviceFiles& files, const std::vector<Node>& nodes) {
  CpuSet online = files.cpu_list(cpu_file("online")).value_or(CpuSet{});
  if (!online.empty()) return online;
  for (const unsigned cpu : files.numbered(cpu_file(""), "cpu", number(highest_cpu))) {
    if (files.text(cpu_file(fmt::format("cpu{}/online", cpu))) != "0") online.insert(CpuId{cpu});
  }
  if (!online.empty()) return online;
  for (const Node& node : nodes) online |= node.cpus;
  if (online.empty()) online = cpus_in_cpuinfo(files);
  if (online.empty()) files.warn(cpu_file("online"), "nothing tells which CPUs there are");
  return online;
}

// A list on the kernel's command line may hold flags, "N" for the last CPU, and "0-15:2/4" for two CPUs of every four.
CpuSet parse_boot_list(std::string_view list, CpuId last) {
  CpuSet cpus;
  for (const std::string_view piece : split(list, ",")) {
    const auto parts = split(piece, ":/");
    if (parts.empty()) continue;
    std::string range;
    for (const char letter : parts[0]) range += letter == 'N' ? std::to_string(number(last)) : std::string{letter};
    const CpuSet span = CpuSet::list_or_empty(range);
    const unsigned used = parts.size() == 3 ? parse_number<unsigned>(parts[1]).value_or(1) : 1;
    const unsigned group = parts.size() == 3 ? std::max(parse_number<unsigned>(parts[2]).value_or(1), 1U) : 1;
    unsigned position = 0;
    for (const CpuId cpu : span) {
      if (position++ % group < used) cpus.insert(cpu);
    }
  }
  return cpus;
}

CpuSet read_isolated_cpus(DeviceFiles& files, const Kernel& kernel, const CpuSet& online) {
  CpuSet isolated;
  for (const std::string& path :
       {cpu_file("isolated"), cpu_file("nohz_full"), std::string{"/sys/fs/cgroup/cpuset.cpus.isolated"}}) {
    const auto list = files.text(path);
    if (!list && !files.root().exists(path)) continue;
    const Result<CpuSet> listed = list ? CpuSet::parse_list(*list) : failure(path, "cannot be read");
    if (!listed) {
      files.warn_above_all(path, listed.error().cause + "; taking every CPU as isolated");
      return online;
    }
    isolated |= *listed;
  }
  // No file shows isolcpus=managed_irq.
  CpuId last{};
  for (const CpuId cpu : online) last = cpu;
  for (const std::string_view list : kernel.values_of("isolcpus")) isolated |= parse_boot_list(list, last);
  if (!files.root().exists(cpu_file("nohz_full"))) {
    for (const std::string_view list : kernel.values_of("nohz_full")) isolated |= parse_boot_list(list, last);
  }
  return isolated;
}

void group_cpus(DeviceFiles& files, const ReadOptions& options, Processors& processors) {
  if (options.earlier && options.earlier->online == processors.online) {
    processors.cpus = options.earlier->cpus;
    return;
  }
  for (const CpuId cpu : processors.online) processors.cpus[cpu] = {};
  const bool ask_hwloc = files.root().is_live() && !options.topology_from_files && !environment_steers_hwloc();
  if (!ask_hwloc || !group_cpus_with_hwloc(processors)) group_cpus_from_files(files, processors);
  group_clusters(files, processors);
}

}  // namespace

Processors read_processors(DeviceFiles& files, const Kernel& kernel, const ReadOptions& options) {
  Processors processors;
  processors.nodes = read_nodes(files);
  processors.online = read_online_cpus(files, processors.nodes);
  processors.isolated = read_isolated_cpus(files, kernel, processors.online);
  const auto for_interrupts = files.cpu_mask("/proc/irq/default_smp_affinity");
  if (for_interrupts && for_interrupts->intersects(processors.online)) {
    processors.reserved = processors.online - *for_interrupts;
  }

  group_cpus(files, options, processors);
  for (auto& [id, cpu] : processors.cpus) {
    const auto node =
        std::ranges::find_if(processors.nodes, [wanted = id](const Node& one) { return one.cpus.contains(wanted); });
    cpu.node = node == processors.nodes.end() ? std::nullopt : std::optional{node->id};
  }
  return processors;
}

void assume_one_node_unless_contradicted(Snapshot& snapshot) {
  Processors& processors = snapshot.processors;
  if (!processors.nodes.empty() || processors.online.empty()) return;
  if (std::ranges::any_of(snapshot.controllers, [](const Controller& one) { return one.reported_node > 0; })) return;
  processors.nodes.push_back({.id = NodeId{0}, .cpus = processors.online});
  for (auto& [id, cpu] : processors.cpus) cpu.node = NodeId{0};
}

}  // namespace nvmebalance::reading
