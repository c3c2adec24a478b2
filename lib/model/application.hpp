#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "model/setting.hpp"

namespace nvmebalance {

// A systemd unit that the policy lists, or whose CPUs we hold.
struct Application {
  SettingId cpus;     // its AllowedCPUs=; the value is empty while it may use all
  std::string group;  // its directory below /sys/fs/cgroup; empty unless it is running
  bool is_listed = false;
  CpuSet slice_cpus;  // set if a slice above it confines it
  // These two are read only while the value is empty.
  CpuSet thread_cpus;                   // set if one of its threads has a mask of its own
  std::map<NodeId, double> huge_pages;  // in bytes; a control group's memory statistics leave them out

  [[nodiscard]] bool is_running() const { return !group.empty(); }
};

struct Applications {
  std::map<std::string, Application> units;  // by name, "postgresql@15-main.service"
  bool has_cpusets = false;                  // cgroup v2, with its cpuset controller
  // From Linux 6.2. Before, a cpuset that changes or is first enabled wipes the masks that threads have set.
  bool cpusets_keep_masks = false;
  std::map<NodeId, std::uint64_t> available_memory;  // in bytes, free or cached; read only if there are units
};

// Whether a control group belongs to a Kubernetes pod, or to the hierarchy that a kubelet keeps for them.
[[nodiscard]] inline bool is_kubelets(std::string_view group) {
  return group.find("kubepods") != std::string_view::npos;
}

}  // namespace nvmebalance
