#include "discover/cgroup/read_applications.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "discover/cgroup/unit_groups.hpp"

namespace nvmebalance::reading {
namespace {

// A backslash is an ordinary character of a unit's name.
bool fits_unit(const std::string& pattern, const std::string& unit) {
  return ::fnmatch(pattern.c_str(), unit.c_str(), FNM_NOESCAPE) == 0;
}

std::map<std::string, Application> find_applications(const Root& root, std::span<const std::string> patterns,
                                                     const std::set<SettingId>& held) {
  std::map<std::string, Application> units;
  for (const SettingId& id : held) {
    if (id.kind == SettingKind::UnitCpus && !mentions(id.device, "/")) units[id.device].cpus = id;
  }
  if (patterns.empty() && units.empty()) return units;
  for (const auto& [name, group] : unit_groups(root)) {
    const auto fits = [&unit = name](const std::string& pattern) { return fits_unit(pattern, unit); };
    const bool is_listed = std::ranges::any_of(patterns, fits);
    if ((!is_listed && !units.contains(name)) || !has_tasks(root, group)) continue;
    units[name] = {.cpus = {SettingKind::UnitCpus, name, ""}, .group = group, .is_listed = is_listed};
  }
  return units;
}

// Each start of a unit makes its group anew.
std::uint64_t run_of(const Root& root, const Application& unit) {
  return unit.is_running() ? root.inode_of(unit.group) : 0;
}

// A group without the cpuset controller runs where the nearest above it does.
CpuSet effective_cpus(const Root& root, std::string group) {
  for (; group.starts_with(root_group); group = parent_of(group)) {
    if (const auto text = root.read(group + "/cpuset.cpus.effective")) return CpuSet::list_or_empty(*text);
  }
  return {};
}

CpuSet slice_cpus(const Root& root, const Application& unit) {
  const CpuSet cpus = unit.is_running() ? effective_cpus(root, parent_of(unit.group)) : CpuSet{};
  return cpus == effective_cpus(root, root_group) ? CpuSet{} : cpus;
}

// Of the group and those below it.
std::vector<std::string> threads_in(const Root& root, const std::string& top) {
  std::vector<std::string> found;
  for (std::vector<std::string> groups{top}; !groups.empty();) {
    const std::string group = std::move(groups.back());
    groups.pop_back();
    const auto threads = root.read(group + "/cgroup.threads");
    if (!threads) continue;
    for (const std::string_view thread : split(*threads)) found.emplace_back(thread);
    if (field_after(root.read(group + "/cgroup.stat").value_or(""), "nr_descendants") == "0") continue;
    for (const std::string& name : root.names_in(group)) {
      groups.push_back(fmt::format("{}/{}", group, name));
    }
  }
  return found;
}

struct NodeMemory {
  std::uint64_t available_bytes = 0;  // free or cached
  double huge_pages_in_use = 0;
};

NodeMemory memory_of(const Root& root, NodeId node) {
  const std::string text = root.read(fmt::format("/sys/devices/system/node/node{}/meminfo", number(node))).value_or("");
  NodeMemory memory;
  for (const std::string_view line : split(text, "\n")) {
    const auto words = split(line);  // "Node 0 MemFree: 1024 kB"
    if (words.size() < 4) continue;
    const auto amount = parse_number<std::uint64_t>(words[3]).value_or(0);
    if (words[2] == "MemFree:" || words[2].ends_with("(file):")) memory.available_bytes += amount * 1024;
    if (words[2] == "HugePages_Total:") memory.huge_pages_in_use += static_cast<double>(amount);
    if (words[2] == "HugePages_Free:") memory.huge_pages_in_use -= static_cast<double>(amount);
  }
  return memory;
}

// Only a tracer may see where a task's huge pages are, so they are taken to lie as all of the host's do.
std::map<NodeId, double> huge_pages_by_node(const Root& root, const Processors& processors, double bytes) {
  std::map<NodeId, double> pages;
  double all = 0;
  for (const Node& node : processors.nodes) all += pages[node.id] = memory_of(root, node.id).huge_pages_in_use;
  for (auto& [node, amount] : pages) amount = all > 0 ? bytes * amount / all : 0;
  return pages;
}

void read_threads(const Root& root, const Processors& processors, Application& unit) {
  const CpuSet own = effective_cpus(root, unit.group);
  std::uint64_t huge_kibibytes = 0;  // a database's processes share theirs, so the most that one maps
  for (const std::string& thread : threads_in(root, unit.group)) {
    const std::string status = root.read(fmt::format("/proc/{}/status", thread)).value_or("");
    const auto mask = field_after(status, "Cpus_allowed_list:");
    const CpuSet cpus = CpuSet::list_or_empty(mask.value_or("")) & processors.online;
    if (mask && cpus != (own.empty() ? processors.online : own)) {
      unit.thread_cpus = cpus;
      return;
    }
    const auto huge = split(field_after(status, "HugetlbPages:").value_or(""));
    if (!huge.empty()) huge_kibibytes = std::max(huge_kibibytes, parse_number<std::uint64_t>(huge.front()).value_or(0));
  }
  if (huge_kibibytes > 0)
    unit.huge_pages = huge_pages_by_node(root, processors, 1024 * static_cast<double>(huge_kibibytes));
}

void warn_of_unmatched(const ReadOptions& options, Snapshot& snapshot) {
  for (const std::string& pattern : options.applications) {
    const auto runs = [&](const auto& unit) { return unit.second.is_running() && fits_unit(pattern, unit.first); };
    if (std::ranges::any_of(snapshot.applications.units, runs)) continue;
    snapshot.warnings.push_back(
        {"applications",
         quote(pattern) + (snapshot.applications.has_cpusets
                               ? " matches no running service or scope"
                               : " is left alone: placing a unit takes cgroup v2 with the cpuset controller")});
  }
}

}  // namespace

void read_applications(DeviceFiles& files, const Kernel& kernel, const ReadOptions& options, Snapshot& snapshot) {
  const Root& root = files.root();
  Applications& applications = snapshot.applications;
  const auto controllers = files.text_if_permitted(std::string{root_group} + "/cgroup.controllers");
  applications.has_cpusets = mentions(controllers.value_or(""), "cpuset");
  applications.cpusets_keep_masks = kernel.is_from(6, 2);
  // Without the hierarchy, as in a chroot, a unit that we hold would seem to have gone.
  if (!applications.has_cpusets) snapshot.partly_read.insert(Owner::Unit);

  for (auto& [name, unit] : find_applications(root, options.applications, options.held)) {
    const auto value = allowed_cpus(root, name, unit.group);
    if (!value) {
      snapshot.partly_read.insert(Owner::Unit);
      snapshot.warnings.push_back(value.error());
    }
    if (!value || !*value || !applications.has_cpusets) continue;
    const std::string& cpus = **value;
    files.add(unit.cpus, {.value = cpus, .incarnation = run_of(root, unit), .owner = name});
    unit.slice_cpus = slice_cpus(root, unit);
    // A unit may have thousands of threads, and one that is narrow must be widened in a hurry.
    if (unit.is_running() && cpus.empty()) read_threads(root, snapshot.processors, unit);
    applications.units[name] = std::move(unit);
  }
  warn_of_unmatched(options, snapshot);
  if (applications.units.empty()) return;
  for (const Node& node : snapshot.processors.nodes) {
    applications.available_memory[node.id] = memory_of(root, node.id).available_bytes;
  }
}

std::string outline_applications(const Root& root, std::span<const std::string> patterns,
                                 const std::set<SettingId>& held) {
  std::string outline;
  for (const auto& [name, unit] : find_applications(root, patterns, held)) {
    outline += fmt::format("{} {} {} {} {}\n", name, unit.group, run_of(root, unit), slice_cpus(root, unit).list(),
                           allowed_cpus(root, name, unit.group).value_or("unread").value_or("gone"));
  }
  return outline;
}

}  // namespace nvmebalance::reading
