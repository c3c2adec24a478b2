#include "plan/units/unit_plan.hpp"

#include <utility>

namespace nvmebalance {
namespace {

std::pair<std::string_view, std::string_view> name_and_explanation(UnitObstacle obstacle) {
  using enum UnitObstacle;
  switch (obstacle) {
    case Kubelet: return {"kubelet", "a kubelet manages it"};
    case OldKernel:
      return {"old-kernel", "before Linux 6.2 a cpuset wipes the CPU masks of threads, in the units beside it too"};
    case CpusSet: return {"cpus-set", "somebody has set its CPUs, or those of its slice"};
    case ThreadsPinned: return {"threads-pinned", "its threads have CPU masks of their own"};
    case Unobserved: return {"unobserved", "only the BPF observer can tell which I/O is its own"};
    case Idle: return {"idle", "it does next to no I/O on NVMe"};
    case SpansNodes: return {"spans-nodes", "its drives are on several nodes, so no node is better"};
    case NoNode: return {"no-node", "the node of its drives is unknown, or has no CPU that it may use"};
    case NoRestore: return {"no-restore", "with restore_on_exit: false, nobody would widen it after a stop"};
    case MemoryElsewhere: return {"memory-elsewhere", "most of its memory is on other nodes than its drives"};
    case MemoryTooLarge: return {"memory-too-large", "its memory would not fit on its drives' node"};
    case NoRoom: return {"no-room", "its drives' node has too little CPU to spare"};
    case BackingOff: return {"backing-off", "it had to be widened a short while ago"};
    case Guarded: return {"guarded", "its I/O was slower on its drives' node"};
  }
  return {};
}

}  // namespace

std::string_view name_of(UnitObstacle obstacle) { return name_and_explanation(obstacle).first; }
std::string_view explanation_of(UnitObstacle obstacle) { return name_and_explanation(obstacle).second; }

}  // namespace nvmebalance
