#include "plan/finisher.hpp"

#include "plan/pcie/finisher.hpp"
#include "plan/summary.hpp"
#include "plan/tcp/finisher.hpp"

namespace nvmebalance {

QueuePlan Finisher::summarise(const PlanContext& /*context*/, const DesiredState& desired, const ControllerView& view,
                              const QueueLoad& load) const {
  return {.id = load.queue->id, .reason = reason_to_stay(desired, view, load, {}, Reason::NoLever)};
}

const Finisher& finisher_of(const Controller& controller) {
  static const Finisher unknown;
  static const InterruptFinisher interrupt;
  static const WorkerFinisher worker;
  switch (controller.finished_by()) {
    case FinishedBy::Interrupt: return interrupt;
    case FinishedBy::TcpWorker: return worker;
    case FinishedBy::Unknown: break;
  }
  return unknown;
}

}  // namespace nvmebalance
