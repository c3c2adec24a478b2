#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ids.hpp"

namespace nvmebalance {

// The kernel's word that something changed. Mostly no more than a cue to read the machine again.
struct MachineEvent {
  std::vector<std::string> interfaces;   // if it is about a network interface: its name, and any that it had before
  std::optional<std::string> connected;  // "nvme0": it is new, or has been reset
  std::optional<CpuId> hotplugged;
  bool overflow = false;  // events were lost
};

}  // namespace nvmebalance
