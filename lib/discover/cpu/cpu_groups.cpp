#include "discover/cpu/cpu_groups.hpp"

#include <fmt/format.h>
#include <hwloc.h>
#include <unistd.h>

#include <array>

#include "base/handle.hpp"

namespace nvmebalance::reading {
namespace {

using CpuGroup = std::optional<CpuId> Cpu::*;

void name_group(Processors& processors, CpuGroup group, CpuSet members) {
  members &= processors.online;
  for (const CpuId cpu : members) processors.cpus[cpu].*group = members.front();
}

CpuSet cpus_in(hwloc_const_cpuset_t bitmap) {
  CpuSet cpus;
  for (int bit = hwloc_bitmap_first(bitmap); bit >= 0 && bit <= static_cast<int>(number(highest_cpu));
       bit = hwloc_bitmap_next(bitmap, bit)) {
    cpus.insert(CpuId{static_cast<unsigned>(bit)});
  }
  return cpus;
}

// The kernel shows each group both as a mask and as a list, and older kernels use other file names.
CpuSet first_set_among(DeviceFiles& files, const std::string& directory,
                       std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const std::string path = fmt::format("{}/{}", directory, name);
    const auto cpus = name.ends_with("_list") ? files.cpu_list(path) : files.cpu_mask(path);
    if (cpus && !cpus->empty()) return *cpus;
  }
  return {};
}

void group_by_caches(DeviceFiles& files, const std::string& caches, const Cpu& cpu, Processors& processors) {
  for (const std::string& index : files.names(caches)) {
    if (!index.starts_with("index")) continue;
    const std::string directory = fmt::format("{}/{}", caches, index);
    const unsigned level = files.number<unsigned>(directory + "/level").value_or(0);
    if (level != 2 && level != 3) continue;
    const CpuGroup group = level == 2 ? &Cpu::l2 : &Cpu::l3;
    if (cpu.*group || files.text(directory + "/type") == "Instruction") continue;
    name_group(processors, group, first_set_among(files, directory, {"shared_cpu_map", "shared_cpu_list"}));
  }
}

}  // namespace

bool group_cpus_with_hwloc(Processors& processors) {
  constexpr std::array<std::pair<hwloc_obj_type_t, CpuGroup>, 4> groups{{{HWLOC_OBJ_CORE, &Cpu::core},
                                                                         {HWLOC_OBJ_L2CACHE, &Cpu::l2},
                                                                         {HWLOC_OBJ_L3CACHE, &Cpu::l3},
                                                                         {HWLOC_OBJ_PACKAGE, &Cpu::package}}};
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return false;
  const Handle<hwloc_topology, hwloc_topology_destroy> owner{topology};

  // hwloc's x86 component is left out: it would run this thread on every CPU in turn, isolated ones too.
  hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  unsigned long flags = HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED;
#if HWLOC_API_VERSION >= 0x20800  // These only save work.
  flags |= HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING | HWLOC_TOPOLOGY_FLAG_NO_DISTANCES |
           HWLOC_TOPOLOGY_FLAG_NO_MEMATTRS | HWLOC_TOPOLOGY_FLAG_NO_CPUKINDS;
#endif
  hwloc_topology_set_flags(topology, flags);
  hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const auto& [type, group] : groups) hwloc_topology_set_type_filter(topology, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  if (hwloc_topology_load(topology) != 0) return false;
  if (hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) <= 0) return false;

  for (const auto& [type, group] : groups) {
    for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(topology, type, object)) != nullptr;) {
      name_group(processors, group, cpus_in(object->cpuset));
    }
  }
  return true;
}

bool environment_steers_hwloc() {
  for (char** variable = environ; variable != nullptr && *variable != nullptr; ++variable) {
    if (std::string_view{*variable}.starts_with("HWLOC_")) return true;
  }
  return false;
}

void group_cpus_from_files(DeviceFiles& files, Processors& processors) {
  for (const auto& [id, cpu] : processors.cpus) {
    const std::string directory = fmt::format("/sys/devices/system/cpu/cpu{}", number(id));
    if (!cpu.core) {
      name_group(processors, &Cpu::core,
                 first_set_among(files, directory + "/topology",
                                 {"core_cpus", "thread_siblings", "core_cpus_list", "thread_siblings_list"}));
    }
    if (!cpu.package) {
      name_group(processors, &Cpu::package,
                 first_set_among(files, directory + "/topology",
                                 {"package_cpus", "core_siblings", "package_cpus_list", "core_siblings_list"}));
    }
    if (!cpu.l2 || !cpu.l3) group_by_caches(files, directory + "/cache", cpu, processors);
  }
}

void group_clusters(DeviceFiles& files, Processors& processors) {
  for (const auto& [id, cpu] : processors.cpus) {
    if (cpu.cluster) continue;
    const std::string directory = fmt::format("/sys/devices/system/cpu/cpu{}/topology", number(id));
    const CpuSet members = first_set_among(files, directory, {"cluster_cpus", "cluster_cpus_list"});
    if (members.empty()) return;  // a kernel has these files for every CPU or for none
    name_group(processors, &Cpu::cluster, members);
  }
}

}  // namespace nvmebalance::reading
