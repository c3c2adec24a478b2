#include "discover/cgroup/unit_groups.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/cpu_set.hpp"
#include "base/text.hpp"

namespace nvmebalance {
namespace {

std::optional<std::string> cpus_for_next_start(const Root& root, const std::string& unit) {
  constexpr std::string_view key = "AllowedCPUs=";
  for (const std::string& path : runtime_drop_ins(unit)) {
    const auto text = root.read(path);
    const std::size_t last = text ? text->rfind(key) : std::string::npos;
    if (last == std::string::npos) continue;
    std::string list{trim(std::string_view{*text}.substr(last + key.size()))};
    std::ranges::replace(list, ' ', ',');
    return list;
  }
  return std::nullopt;
}

}  // namespace

// systemd puts an underscore before a name that could be taken for one of the kernel's files, such as cpu.service.
std::string unit_named_by(std::string_view directory) {
  return std::string{directory.substr(directory.starts_with('_') ? 1 : 0)};
}

std::map<std::string, std::string> unit_groups(const Root& root) {
  std::map<std::string, std::string> groups;
  for (std::vector<std::string> slices{root_group}; !slices.empty();) {
    const std::string slice = std::move(slices.back());
    slices.pop_back();
    for (const std::string& name : root.names_in(slice)) {
      if (name.ends_with(".slice")) slices.push_back(fmt::format("{}/{}", slice, name));
      if (is_unit_with_tasks(name)) groups[unit_named_by(name)] = fmt::format("{}/{}", slice, name);
    }
  }
  return groups;
}

bool has_tasks(const Root& root, const std::string& group) {
  return mentions(root.read(group + "/cgroup.events").value_or(""), "populated 1");
}

std::string running_group(const Root& root, const std::string& unit) {
  const std::string group = unit_groups(root)[unit];
  return !group.empty() && has_tasks(root, group) ? group : "";
}

std::vector<std::string> runtime_drop_ins(const std::string& unit) {
  return {fmt::format("/run/systemd/system.control/{}.d/50-AllowedCPUs.conf", unit),
          fmt::format("/run/systemd/transient/{}.d/50-AllowedCPUs.conf", unit)};
}

Result<std::optional<std::string>> allowed_cpus(const Root& root, const std::string& unit, const std::string& group) {
  std::optional<std::string> text;
  if (group.empty()) {
    text = cpus_for_next_start(root, unit);
  } else {
    const auto read = root.read(group + "/cpuset.cpus");
    // A group has no such file until the cpuset controller is enabled for it.
    if (!read && !is_missing(read)) return failure(read);
    text = read.value_or("");
  }
  if (!text) return std::nullopt;
  // The kernel does not let a group with tasks return to an empty set, so one that names every CPU means the same.
  const CpuSet cpus = CpuSet::list_or_empty(*text);
  return root.read("/sys/devices/system/cpu/possible").and_then(CpuSet::parse_list).map([&](const CpuSet& all) {
    return std::optional{cpus.covers(all) ? "" : cpus.list()};
  });
}

}  // namespace nvmebalance
