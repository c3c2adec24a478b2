#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cpu_set.hpp"

namespace nvmebalance {

// Why a listed unit keeps the CPUs that it has.
enum class UnitObstacle {
  Kubelet,
  OldKernel,
  CpusSet,
  ThreadsPinned,
  Unobserved,
  Idle,
  SpansNodes,
  NoNode,

  NoRestore,  // this and the rest do not stop a trial, which is short and which somebody has asked for
  MemoryElsewhere,
  MemoryTooLarge,
  NoRoom,
  BackingOff,
  Guarded,
};

[[nodiscard]] constexpr bool stops_a_trial(UnitObstacle obstacle) { return obstacle < UnitObstacle::NoRestore; }

// "threads-pinned"
[[nodiscard]] std::string_view name_of(UnitObstacle obstacle);
// "its threads have CPU masks of their own"
[[nodiscard]] std::string_view explanation_of(UnitObstacle obstacle);

// What the planner makes of a running unit that the policy lists.
struct UnitPlan {
  std::string name;
  std::optional<NodeId> node;            // where most of its I/O goes
  CpuSet cpus;                           // those of that node that it may have
  std::vector<std::string> controllers;  // those that it uses, the busiest first
  std::optional<UnitObstacle> obstacle;  // none if it is on `cpus`, or about to be
};

}  // namespace nvmebalance
