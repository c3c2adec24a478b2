#include "observe/units.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "discover/cgroup/unit_groups.hpp"
#include "discover/device_files.hpp"

namespace nvmebalance {
namespace {

// Reads each cpuset once, for one sample.
class Cpusets {
 public:
  explicit Cpusets(const Root& root) : root_{root} {}

  // A group without the cpuset controller runs where the nearest above it does.
  CpuSet around(std::string group) {
    while (group != root_group && of(group).empty()) group = reading::parent_of(group);
    return of(group);
  }

  // A virtual machine has a group for each vCPU and for its emulator, and the CPUs of them all are its own.
  CpuSet beside(const std::string& group) {
    const std::string parent = reading::parent_of(group);
    const auto [known, is_new] = of_children_.try_emplace(parent);
    if (is_new) {
      for (const std::string& name : root_.names_in(parent)) {
        known->second |= of(fmt::format("{}/{}", parent, name));
      }
    }
    return known->second.empty() ? around(parent) : known->second;
  }

  const CpuSet& of(const std::string& group) {
    const auto [known, is_new] = of_group_.try_emplace(group);
    if (is_new) known->second = CpuSet::list_or_empty(root_.read(group + "/cpuset.cpus.effective").value_or(""));
    return known->second;
  }

 private:
  const Root& root_;
  std::map<std::string, CpuSet> of_group_, of_children_;
};

// "pod1f2e-3d" with the kubelet's own driver, and "kubepods-burstable-pod1f2e_3d.slice" with systemd's.
std::string pod_named_by(std::string_view directory) {
  const std::size_t prefix = directory.starts_with("pod") ? 0 : directory.rfind("-pod");
  if (prefix == std::string_view::npos) return {};
  directory.remove_prefix(directory.find("pod", prefix) + 3);
  std::string uid{directory.substr(0, directory.find('.'))};
  std::ranges::replace(uid, '_', '-');
  return uid;
}

// memory.numa_stat has lines such as "anon N0=4096 N1=0", in bytes. Shared memory counts as a file there.
std::map<NodeId, UnitState::Memory> memory_by_node(const Root& root, const std::string& group) {
  const std::string text = root.read(group + "/memory.numa_stat").value_or("");
  std::map<NodeId, UnitState::Memory> memory;
  for (const std::string_view kind : {"anon ", "file ", "shmem "}) {
    for (const std::string_view word : split(field_after(text, kind).value_or(""))) {
      const auto node = number_after(word.substr(0, word.find('=')), "N");
      const auto bytes = static_cast<double>(parse_number<std::uint64_t>(word.substr(word.find('=') + 1)).value_or(0));
      if (!node || bytes <= 0) continue;
      if (kind != "shmem ") memory[NodeId{*node}].bytes += bytes;
      if (kind != "file ") memory[NodeId{*node}].anonymous_bytes += bytes;
    }
  }
  return memory;
}

// A container or a user may run a systemd of its own, whose units are not the host's although they share names.
const std::string_view& outermost_owner(const std::vector<std::string_view>& path) {
  const auto is_slice = [](std::string_view name) { return name.ends_with(".slice") || name == ".."; };
  const auto top = std::ranges::find_if_not(path, is_slice);
  if (top == path.end()) return path.back();
  if (is_unit_with_tasks(*top)) return *top;
  // Made without systemd, as docker/3f2a is.
  return *std::prev(
      std::find_if(top, path.end(), [&](auto name) { return is_slice(name) || is_unit_with_tasks(name); }));
}

void add_load(const CgroupLoad& load, const std::string& unit, const CpuSet& cpus, Activity& activity) {
  for (auto& [name, controller] : activity.controllers) {
    const auto submitted = load.submitted.find(name);
    const auto written_back = load.written_back.find(name);
    if (submitted == load.submitted.end() && written_back == load.written_back.end()) continue;
    UnitActivity& seen = controller.units[unit];
    seen.cpus |= cpus;
    if (written_back != load.written_back.end()) seen.written_back += written_back->second;
    if (submitted == load.submitted.end()) continue;
    for (const auto& [cpu, rate] : submitted->second) seen.submitted[cpu] += rate;
  }
}

}  // namespace

Units::Unit Units::unit_at(std::string_view path) {
  const auto names = split(path, "/");
  if (names.empty() || names.back() == "..") return {};
  const std::string_view& own = outermost_owner(names);
  Unit unit{.name = unit_named_by(own), .group = root_group};
  // Either it is outside our cgroup namespace, or a user has chosen a name that would lead out of the hierarchy.
  const bool is_in_reach = std::ranges::count(names, "..") == 0;
  for (const std::string_view& name : names) {
    if (is_kubelets(path) && unit.pod.empty()) unit.pod = pod_named_by(name);
    if (!is_in_reach) continue;
    unit.group.append("/").append(name);
    if (&name == &own) unit.own_group = unit.group;
  }
  return unit;
}

std::optional<Units::Unit> Units::unit_of(int thread) const {
  const auto text = root_->read(fmt::format("/proc/{}/cgroup", thread));
  if (!text) return std::nullopt;
  return unit_at(field_after(*text, "0::").value_or(""));  // in the unified hierarchy
}

// A group's id is the inode of its directory.
Units::Unit Units::unit_with_id(std::uint64_t id) const {
  for (const auto& [name, group] : unit_groups(*root_)) {
    if (root_->inode_of(group) != id) continue;
    return unit_at(group.substr(std::string_view{root_group}.size()));
  }
  return {};
}

void Units::sample(const CgroupLoads& loads, Activity& activity) {
  auto before = std::exchange(known_, {});
  Cpusets cpusets{*root_};
  for (const auto& [id, load] : loads) {
    std::optional<Unit> found;
    for (auto thread = load.threads.begin(); !found && thread != load.threads.end(); ++thread) found = unit_of(*thread);
    if (const auto known = before.find(id); !found && known != before.end()) found = std::move(known->second);
    const Unit& unit = known_[id] = found ? std::move(*found) : unit_with_id(id);
    if (unit.name.empty()) continue;

    const bool is_in_subgroup = !unit.own_group.empty() && unit.group != unit.own_group;
    CpuSet cpus = is_in_subgroup ? cpusets.beside(unit.group) : cpusets.around(unit.group);
    if (cpus == cpusets.of(root_group)) cpus = {};
    add_load(load, unit.name, cpus, activity);
    const auto [state, is_new] = activity.units.try_emplace(unit.name, UnitState{.pod = unit.pod});
    if (is_new && !unit.own_group.empty()) state->second.memory = memory_by_node(*root_, unit.own_group);
  }
}

}  // namespace nvmebalance
