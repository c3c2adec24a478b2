#pragma once

#include "plan/context.hpp"
#include "plan/desired_state.hpp"

namespace nvmebalance {

enum class When { Now, Planned };

// Where finishing work runs, now or once the wishes are written. What was measured wins, as long as the plan
// changes nothing that it depends on; the rest follows from the kernel's rules. Empty means unknown.
struct Positions {
  [[nodiscard]] const std::string& value(const std::optional<SettingId>& id) const;
  [[nodiscard]] bool changes(const std::optional<SettingId>& id) const;
  // The online CPUs that a setting names.
  [[nodiscard]] CpuSet cpus(const std::optional<SettingId>& id) const;

  // The kernel has a new mask for it, and will act on that at the next interrupt.
  [[nodiscard]] bool is_moving(const Vector& vector) const;
  [[nodiscard]] CpuSet of(const Vector& vector) const;

  // The interrupt handler, which may be a thread, or the TCP worker.
  [[nodiscard]] CpuRates handler(const ControllerView& view, const QueueLoad& load) const;
  // The same for all queues of a busy controller, in requests a second.
  [[nodiscard]] CpuRates handlers(const ControllerView& view) const;

  const PlanContext& context;
  const DesiredState& desired;
  When when;
};

}  // namespace nvmebalance
