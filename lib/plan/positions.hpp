#pragma once

#include "plan/context.hpp"
#include "plan/desired_state.hpp"

namespace nvmebalance {

enum class When { Now, Planned };

// Where finishing work runs, now or once the wishes are written. What was measured wins, as long as the plan
// changes nothing that it depends on; the rest follows from the kernel's rules. Empty means unknown.
class Positions {
 public:
  Positions(const PlanContext& context, const DesiredState& desired, When when)
      : context_{context}, desired_{desired}, when_{when} {}

  [[nodiscard]] const std::string& value(const std::optional<SettingId>& id) const;
  // The online CPUs that a setting names.
  [[nodiscard]] CpuSet cpus(const std::optional<SettingId>& id) const;

  // The kernel has a new mask for it, and will act on that at the next interrupt.
  [[nodiscard]] bool is_moving(const Vector& vector) const;
  [[nodiscard]] CpuSet of(const Vector& vector) const;

  // The interrupt handler, which may be a thread, or the TCP worker.
  [[nodiscard]] CpuRates handler(const ControllerView& view, const QueueLoad& load) const;
  // The same for all queues of a busy controller, in requests a second.
  [[nodiscard]] CpuRates handlers(const ControllerView& view) const;
  [[nodiscard]] CpuRates receiver(const ControllerView& view, const QueueLoad& load) const;

  // The CPUs that the unbound workqueue may use.
  [[nodiscard]] CpuSet worker_mask() const;

 private:
  [[nodiscard]] bool changes(const std::optional<SettingId>& id) const;
  [[nodiscard]] bool changes_tcp_path(const ControllerView& view, const QueueLoad& load) const;
  [[nodiscard]] bool steers_flows(const Nic& nic) const;
  [[nodiscard]] CpuRates pcie_handler(const QueueLoad& load) const;
  [[nodiscard]] CpuRates worker(const ControllerView& view, const QueueLoad& load) const;
  [[nodiscard]] CpuRates arrival(const ControllerView& view, const CpuRates& sender) const;

  const PlanContext& context_;
  const DesiredState& desired_;
  When when_;
};

// The NICs that carry a TCP controller.
[[nodiscard]] std::vector<const Nic*> ports_of(const Snapshot& snapshot, const Controller& controller);

}  // namespace nvmebalance
