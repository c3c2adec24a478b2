#pragma once

#include <optional>
#include <vector>

#include "plan/positions.hpp"

namespace nvmebalance {

// A flow that was seen on a NIC, with what decides its receive queue there.
struct NicFlow {
  const ControllerView* view = nullptr;
  const QueueLoad* load = nullptr;
  std::optional<SettingId> rule;    // if the NIC has one for it, or would take one
  std::optional<std::size_t> slot;  // if its hash is known to pick its queue from the RSS table
  bool is_under_wide_rule = false;
};

[[nodiscard]] std::vector<NicFlow> flows_on(const PlanContext& context, const Nic& nic);

// Where a NIC delivers flows by its settings, which are newer than any sample.
class ReceiveMap {
 public:
  ReceiveMap(const Positions& positions, const Nic& nic);

  [[nodiscard]] unsigned queue_of(const NicFlow& flow) const;
  // Where that queue's vector fires. Empty if unknown.
  [[nodiscard]] CpuSet cpus_of(const NicFlow& flow) const;

 private:
  Positions positions_;
  RssTable table_;
  std::vector<CpuSet> cpus_;  // by receive queue
};

// Tells the desired state which of the flows it sends another way. Call it once the NIC is planned.
void expect_arrivals(const PlanContext& context, DesiredState& desired, const Nic& nic);

}  // namespace nvmebalance
