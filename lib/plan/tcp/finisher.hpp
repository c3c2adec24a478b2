#pragma once

#include "plan/finisher.hpp"

namespace nvmebalance {

// An NVMe-TCP reply passes through a NIC's receive path, and then finishes in the nvme_tcp worker of its queue.
class WorkerFinisher final : public Finisher {
 public:
  [[nodiscard]] bool shares_settings() const override { return true; }
  [[nodiscard]] bool waits_for_load() const override { return true; }
  [[nodiscard]] double seconds_per_request(double wire_bytes) const override;
  [[nodiscard]] CpuSet cpu_limit(const Snapshot& snapshot) const override;
  [[nodiscard]] CpuSet reach(const ControllerView& view, const QueueLoad& /*load*/) const override {
    return view.allowed;
  }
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
