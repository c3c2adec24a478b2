#include "observe/units.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "discover/device_files.hpp"

namespace nvmebalance {
namespace {

constexpr const char* root_group = "/sys/fs/cgroup";

bool is_systemd_unit(std::string_view name) { return name.ends_with(".service") || name.ends_with(".scope"); }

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
      for (const std::string& name : root_.list(parent).value_or(std::vector<std::string>{})) {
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

}  // namespace

std::optional<Units::Unit> Units::unit_of(int thread) const {
  const auto text = root_->read(fmt::format("/proc/{}/cgroup", thread));
  if (!text) return std::nullopt;
  const auto names = split(field_after(*text, "0::").value_or(""), "/");  // in the unified hierarchy
  if (names.empty() || names.back() == "..") return Unit{};

  const auto deepest = std::find_if(names.rbegin(), names.rend(), is_systemd_unit);
  Unit unit{.name = std::string{deepest == names.rend() ? names.back() : *deepest}, .group = root_group};
  // Either it is outside our cgroup namespace, or a user has chosen a name that would lead out of the hierarchy.
  if (std::ranges::count(names, "..") > 0) return unit;
  for (const std::string_view name : names) unit.group.append("/").append(name);
  unit.is_in_subgroup = deepest != names.rend() && deepest != names.rbegin();
  return unit;
}

void Units::sample(const CgroupLoads& loads, Activity& activity) {
  auto before = std::exchange(known_, {});
  Cpusets cpusets{*root_};
  for (const auto& [id, load] : loads) {
    std::optional<Unit> unit;
    for (auto thread = load.threads.begin(); !unit && thread != load.threads.end(); ++thread) unit = unit_of(*thread);
    if (const auto known = before.find(id); !unit && known != before.end()) unit = std::move(known->second);
    if (!unit || unit->name.empty()) continue;

    CpuSet cpus = unit->is_in_subgroup ? cpusets.beside(unit->group) : cpusets.around(unit->group);
    if (cpus == cpusets.of(root_group)) cpus = {};
    for (const auto& [name, submitted] : load.submitted) {
      const auto controller = activity.controllers.find(name);
      if (controller == activity.controllers.end()) continue;
      UnitActivity& seen = controller->second.units[unit->name];
      for (const auto& [cpu, rate] : submitted) seen.submitted[cpu] += rate;
      seen.cpus |= cpus;
    }
    known_[id] = std::move(*unit);
  }
}

}  // namespace nvmebalance
