#pragma once

#include "plan/context.hpp"
#include "plan/desired_state.hpp"

namespace nvmebalance {

enum class When { Now, Planned };

// Where finishing work runs, now or once the desired state is written. A measurement is used as long as the plan
// changes nothing that it depends on. The rest follows from the kernel's rules. Empty means unknown.
struct Positions {
  [[nodiscard]] const std::string& value(const std::optional<SettingId>& id) const;
  [[nodiscard]] bool changes(const std::optional<SettingId>& id) const;
  // The online CPUs that a setting names.
  [[nodiscard]] CpuSet cpus(const std::optional<SettingId>& id) const;

  // Whether the vector has a new mask, which the kernel will act on at its next interrupt.
  [[nodiscard]] bool is_moving(const Vector& vector) const;
  // The CPUs on which the vector may fire.
  [[nodiscard]] CpuSet of(const Vector& vector) const;

  // Where a queue's interrupt handler, IRQ thread or TCP worker runs.
  [[nodiscard]] CpuRates handler(const ControllerView& view, const QueueLoad& load) const;
  // The same for all queues of a busy controller, in requests a second.
  [[nodiscard]] CpuRates handlers(const ControllerView& view) const;

  const PlanContext& context;
  const DesiredState& desired;
  When when;
};

}  // namespace nvmebalance
