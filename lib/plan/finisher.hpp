#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "plan/advice/advice.hpp"

namespace nvmebalance {

// All that the planner needs to know about one way of finishing requests, so that its general code never asks for a
// transport. This base class stands for a way that we do not know: it reports what was measured, and has no lever.
class Finisher {
 public:
  virtual ~Finisher() = default;

  // Whether the controller has interrupt vectors of its own, which /proc/interrupts counts and irqbalance may move.
  [[nodiscard]] virtual bool has_vectors() const { return false; }
  // Whether one setting may move the work of all such controllers. The guard then judges them together.
  [[nodiscard]] virtual bool shares_settings() const { return false; }
  // Whether no lever is tried before a load is seen, so that a low locality says nothing until then.
  [[nodiscard]] virtual bool waits_for_load() const { return false; }

  // An estimate of the CPU time that the handler takes for one request, which has this many bytes on the network.
  [[nodiscard]] virtual double seconds_per_request(double /*wire_bytes*/) const { return 2.5e-6; }

  // The CPUs to which the kernel confines this work, whatever the policy allows.
  [[nodiscard]] virtual CpuSet cpu_limit(const Snapshot& snapshot) const { return snapshot.processors.online; }
  // The CPUs on which we may put the controller's handlers.
  [[nodiscard]] virtual const CpuSet& handler_cpus(const ControllerView& view) const { return view.allowed; }
  // Those of them on which one queue's handler could run, whether or not this host has a lever to put it there.
  [[nodiscard]] virtual CpuSet reach(const ControllerView& view, const QueueLoad& load) const {
    return load.cpus & handler_cpus(view);
  }
  // The settings that place the handlers. Those that the host lacks are empty.
  [[nodiscard]] virtual std::vector<std::optional<SettingId>> settings(const PlanContext& /*context*/,
                                                                       const DesiredState& /*desired*/,
                                                                       const ControllerView& /*view*/) const {
    return {};
  }
  // Whether another load could call for another placement.
  [[nodiscard]] virtual bool depends_on_load(const PlanContext& /*context*/, const DesiredState& /*desired*/,
                                             const ControllerView& /*view*/) const {
    return false;
  }

  // Where the handler that takes a queue's completions runs. Empty means unknown.
  [[nodiscard]] virtual CpuRates handler(const Positions& /*positions*/, const ControllerView& /*view*/,
                                         const QueueLoad& load) const {
    return load.handled;
  }
  // The locality of a live controller, with the parts that this way of finishing has.
  [[nodiscard]] virtual Locality locality(const Positions& /*positions*/, const ControllerView& /*view*/) const {
    return {};
  }
  // Where a queue's handler runs, where it will run, and why.
  [[nodiscard]] virtual QueuePlan summarise(const PlanContext& context, const DesiredState& desired,
                                            const ControllerView& view, const QueueLoad& load) const;
  // A sentence on what an operator can do to spread the handlers over more CPUs.
  [[nodiscard]] virtual std::string_view how_to_spread(const Snapshot& /*snapshot*/) const { return {}; }
  // Adds advice on what the plan leaves wrong.
  virtual void advise(const PlanContext& /*context*/, const DesiredState& /*desired*/, const ControllerView& /*view*/,
                      const Locality& /*planned*/, AdviceList& /*advice_list*/) const {}
};

[[nodiscard]] const Finisher& finisher_of(const Controller& controller);

}  // namespace nvmebalance
