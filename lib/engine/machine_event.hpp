#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/ids.hpp"

namespace nvmebalance {

// A uevent, reduced to what the engine uses. Most are only a cue to read the machine again.
struct MachineEvent {
  std::vector<std::string> interfaces;   // if it is about a network interface: its name, and any that it had before
  std::optional<std::string> connected;  // "nvme0": it is new, or has been reset
  std::optional<CpuId> hotplugged;
  bool overflow = false;  // events were lost
};

}  // namespace nvmebalance
