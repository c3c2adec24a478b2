#pragma once

#include <string_view>

namespace nvmebalance {

// Why something moves, or why it stays.
enum class Reason {
  FollowSubmitters,
  OutsideQueue,
  CpuNotAllowed,
  Spread,
  Overloaded,
  OutsideUnit,
  DeviceNode,
  OneCpu,
  CompleteAtHome,
  FollowWorker,
  NicNode,
  KeepFromIrqbalance,
  NearDrives,
  ShortOfCpu,
  NoBetterNode,
  HandBack,
  UndoHarm,

  InPlace,  // this and the rest are for staying
  Idle,
  KernelManaged,
  Polled,
  WorkerFixed,
  Yielded,
  Guarded,
  Ignored,
  NotLive,
  NoLever,
};

[[nodiscard]] constexpr bool is_a_move(Reason reason) { return reason < Reason::InPlace; }

// A correction is right whatever the load does next.
[[nodiscard]] constexpr bool is_correction(Reason reason) {
  return reason == Reason::OutsideQueue || reason == Reason::CpuNotAllowed;
}

// "follow-submitters"
[[nodiscard]] std::string_view name_of(Reason reason);
// "nearer to the CPUs that submit"
[[nodiscard]] std::string_view explanation_of(Reason reason);

}  // namespace nvmebalance
