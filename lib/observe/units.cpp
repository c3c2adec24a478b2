#include "observe/units.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "base/text.hpp"

namespace nvmebalance {
namespace {

using GroupNames = std::span<const std::string_view>;  // from the root of the hierarchy down

std::string directory_of(GroupNames names) { return fmt::format("/sys/fs/cgroup/{}", fmt::join(names, "/")); }

std::string cpuset_in(const std::string& directory) { return directory + "/cpuset.cpus.effective"; }

// A virtual machine has a group for each vCPU and for its emulator, and the CPUs of them all are its own.
std::vector<std::string> cpusets_beside(const Root& root, GroupNames group) {
  const std::string parent = directory_of(group.first(group.size() - 1));
  std::vector<std::string> files;
  for (const std::string& name : root.list(parent).value_or(std::vector<std::string>{})) {
    if (std::string file = cpuset_in(parent + '/' + name); root.exists(file)) files.push_back(std::move(file));
  }
  return files;
}

// A group without the cpuset controller runs where the nearest above it does.
std::vector<std::string> cpuset_above(const Root& root, GroupNames group) {
  for (; !group.empty(); group = group.first(group.size() - 1)) {
    if (std::string file = cpuset_in(directory_of(group)); root.exists(file)) return {std::move(file)};
  }
  return {};
}

bool is_systemd_unit(std::string_view name) { return name.ends_with(".service") || name.ends_with(".scope"); }

}  // namespace

std::optional<Units::Unit> Units::unit_of(int thread) const {
  const auto text = root_->read(fmt::format("/proc/{}/cgroup", thread));
  if (!text) return std::nullopt;
  const auto names = split(field_after(*text, "0::").value_or(""), "/");  // in the unified hierarchy
  if (names.empty() || names.back() == "..") return Unit{};

  const auto deepest = std::find_if(names.rbegin(), names.rend(), is_systemd_unit);
  Unit unit{std::string{deepest == names.rend() ? names.back() : *deepest}};
  if (names.front() == "..") return unit;  // We are in a cgroup namespace, and it is outside.
  if (deepest != names.rend() && deepest != names.rbegin()) unit.cpusets = cpusets_beside(*root_, names);
  if (unit.cpusets.empty()) unit.cpusets = cpuset_above(*root_, names);
  return unit;
}

CpuSet Units::read_cpus(const std::vector<std::string>& files) const {
  CpuSet cpus;
  for (const std::string& file : files) cpus |= CpuSet::list_or_empty(root_->read(file).value_or(""));
  return cpus;
}

void Units::sample(const CgroupLoads& loads, Activity& activity) {
  auto before = std::exchange(known_, {});
  std::optional<CpuSet> everywhere;
  for (const auto& [id, load] : loads) {
    std::optional<Unit> unit;
    for (auto thread = load.threads.begin(); !unit && thread != load.threads.end(); ++thread) unit = unit_of(*thread);
    if (const auto known = before.find(id); !unit && known != before.end()) unit = std::move(known->second);
    if (!unit) continue;

    CpuSet cpus = read_cpus(unit->cpusets);
    if (!everywhere && !cpus.empty()) everywhere = read_cpus({cpuset_in(directory_of({}))});
    if (cpus == everywhere) cpus = {};
    for (const auto& [name, submitted] : load.submitted) {
      const auto controller = activity.controllers.find(name);
      if (unit->name.empty() || controller == activity.controllers.end()) continue;
      UnitActivity& seen = controller->second.units[unit->name];
      for (const auto& [cpu, rate] : submitted) seen.submitted[cpu] += rate;
      seen.cpus |= cpus;
    }
    known_[id] = std::move(*unit);
  }
}

}  // namespace nvmebalance
