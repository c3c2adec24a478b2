#pragma once

#include <optional>
#include <string_view>

#include "plan/tcp/flow_steering.hpp"

namespace nvmebalance {

// The settings of one NIC. It steers each flow by itself where it can, and otherwise the whole NIC by RFS, its vectors
// or RPS.
class NicPlanner {
 public:
  NicPlanner(const PlanContext& context, DesiredState& desired, const Nic& nic, DesiredState::Views users);

  // The controllers whose replies arrive or are received away from their goal.
  [[nodiscard]] const DesiredState::Views& remote() const { return remote_; }
  // Where their receive path is, in words.
  [[nodiscard]] std::string_view place() const { return place_; }
  // The controllers whose receive path is on the right node but in the wrong L3, where RFS cannot be used.
  [[nodiscard]] const DesiredState::Views& stuck_in_other_cache() const { return stuck_in_other_cache_; }

  [[nodiscard]] bool is_tuned_by_others() const;

  // Why steering may leave replies on another node, and what to do about it.
  [[nodiscard]] std::string_view obstacle() const;

  // Keeps what we have set, unless it names a CPU that is no longer allowed.
  void keep();

  // Returns whether every flow is steered by itself. RFS and RPS, which would only add an IPI, then go back.
  bool steer();

  // Whether the controller's replies arrive on another node than they should. Only busy, measured queues count.
  [[nodiscard]] bool arrives_remotely(const ControllerView& view, When when) const;
  // Whether the plan has our RFS on.
  [[nodiscard]] bool uses_rfs() const;

 private:
  [[nodiscard]] bool needs_steering() const;
  void steer_whole_nic();
  [[nodiscard]] bool moves_without_load(const ControllerView& user) const;
  [[nodiscard]] bool is_movable(const Vector& vector) const;
  [[nodiscard]] bool must_leave(const NicVector& entry) const;
  void clear_excluded_cpus();
  void keep_if_allowed(const std::optional<SettingId>& id, const CpuSet& allowed);
  void keep_vectors();
  [[nodiscard]] bool can_use_rfs() const;
  void switch_on_rfs();
  bool move_vectors(NodeId node, Reason reason);
  void steer_transmit();

  const PlanContext& context_;
  DesiredState& desired_;
  const Nic& nic_;
  DesiredState::Views users_;
  CpuSet allowed_;
  FlowSteering flows_;
  // Only the CPUs that the policy excludes. Somebody may have put the NIC on isolated or reserved ones on purpose.
  CpuSet excluded_;
  DesiredState::Views remote_;  // the controllers whose receive path is away from its goal
  CpuRates goal_;               // where the receive path should run, for all controllers together
  DesiredState::Views stuck_in_other_cache_;
  bool goal_is_allowed_ = true;
  std::string_view place_ = "on another node";
};

}  // namespace nvmebalance
