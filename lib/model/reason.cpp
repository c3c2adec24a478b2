#include "model/reason.hpp"

namespace nvmebalance {
namespace {

struct Wording {
  std::string_view name, explanation;
};

Wording wording_of(Reason reason) {
  switch (reason) {
    case Reason::FollowSubmitters: return {"follow-submitters", "nearer to the CPUs that submit"};
    case Reason::OutsideQueue:
      return {"outside-queue", "so that the interrupt fires only on a CPU that submits to its queue"};
    case Reason::CpuNotAllowed: return {"cpu-not-allowed", "off CPUs that are offline, isolated, excluded or reserved"};
    case Reason::Spread: return {"spread", "off a crowded CPU"};
    case Reason::Overloaded: return {"overloaded", "to relieve a saturated CPU"};
    case Reason::OutsideUnit: return {"outside-unit", "onto the CPUs of the service or virtual machine that submits"};
    case Reason::DeviceNode: return {"device-node", "onto the controller's node"};
    case Reason::OneCpu: return {"one-cpu", "to one known CPU, as the kernel hides which of several it uses"};
    case Reason::CompleteAtHome: return {"complete-at-home", "end each request on the node that submitted it"};
    case Reason::FollowWorker: return {"follow-worker", "receive replies beside the nvme_tcp worker that reads them"};
    case Reason::NicNode: return {"nic-node", "onto the node of both the NIC and the worker"};
    case Reason::KeepFromIrqbalance: return {"keep-from-irqbalance", "so that irqbalance leaves our vectors alone"};
    case Reason::NearDrives: return {"near-drives", "onto the node that most of its I/O goes to"};
    case Reason::ShortOfCpu: return {"short-of-cpu", "it or its node is short of CPU, so it gets all CPUs again"};
    case Reason::NoBetterNode: return {"no-better-node", "that node no longer suits it, so it gets all CPUs again"};
    case Reason::HandBack: return {"hand-back", "back to the value that we found"};
    case Reason::UndoHarm: return {"undo-harm", "the move made I/O slower"};
    case Reason::InPlace: return {"in-place", "no move would clearly gain"};
    case Reason::Idle: return {"idle", "no I/O to follow"};
    case Reason::KernelManaged: return {"kernel-managed", "the kernel does not let it move"};
    case Reason::Polled: return {"polled", "the submitter polls, so there is no interrupt"};
    case Reason::WorkerFixed: return {"worker-fixed", "the kernel binds the worker to its CPU"};
    case Reason::Yielded: return {"yielded", "somebody else has tuned it"};
    case Reason::Guarded: return {"guarded", "its last move made I/O slower"};
    case Reason::Ignored: return {"ignored", "the policy says to leave it alone"};
    case Reason::NotLive: return {"not-live", "the controller is not live"};
    case Reason::NoLever: return {"no-lever", "there is nothing here that can be set"};
  }
  return {};
}

}  // namespace

std::string_view name_of(Reason reason) { return wording_of(reason).name; }
std::string_view explanation_of(Reason reason) { return wording_of(reason).explanation; }

}  // namespace nvmebalance
