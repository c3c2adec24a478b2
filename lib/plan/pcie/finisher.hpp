#pragma once

#include "plan/finisher.hpp"

namespace nvmebalance {

// A PCIe drive's requests finish in the interrupt handler of their queue, or in that handler's IRQ thread.
class InterruptFinisher final : public Finisher {
 public:
  [[nodiscard]] bool has_vectors() const override { return true; }
  [[nodiscard]] const CpuSet& handler_cpus(const ControllerView& view) const override { return view.allowed_for_irqs; }
  [[nodiscard]] std::vector<std::optional<SettingId>> settings(const PlanContext& context, const DesiredState& desired,
                                                               const ControllerView& view) const override;
  [[nodiscard]] bool depends_on_load(const PlanContext& context, const DesiredState& desired,
                                     const ControllerView& view) const override;
  [[nodiscard]] CpuRates handler(const Positions& positions, const ControllerView& view,
                                 const QueueLoad& load) const override;
  [[nodiscard]] Locality locality(const Positions& positions, const ControllerView& view) const override;
  [[nodiscard]] QueuePlan summarise(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
                                    const QueueLoad& load) const override;
  [[nodiscard]] std::string_view how_to_spread(const Snapshot& snapshot) const override;
  void advise(const PlanContext& context, const DesiredState& desired, const ControllerView& view,
              const Locality& planned, AdviceList& advice_list) const override;
};

}  // namespace nvmebalance
