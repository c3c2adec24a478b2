#pragma once

#include <vector>

#include "plan/positions.hpp"

namespace nvmebalance {

// The saturated CPUs whose finishing work would be better off elsewhere, whether or not a lever can move it.
struct Overload {
  std::vector<OverloadedCpu> cpus;  // by CPU
  CpuSet occupied;                  // those of them that are mostly busy with something else
  CpuSet receiving;                 // those of them that run a NIC's receive path
  bool has_handlers = false;        // whether any of them runs a vector or a worker too
  CpuSet room;                      // the CPUs that could take some of the work
  DesiredState::Views views;        // the controllers whose work runs there, the busiest first
};

[[nodiscard]] Overload find_overload(const Positions& positions);

}  // namespace nvmebalance
