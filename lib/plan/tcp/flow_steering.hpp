#pragma once

#include <map>
#include <set>
#include <vector>

#include "plan/tcp/channels.hpp"
#include "plan/tcp/flows.hpp"

namespace nvmebalance {

// Lands each busy flow of one NIC on a channel whose vector is on the flow's CPU: by a rule, else by its RSS slot.
class FlowSteering {
 public:
  // `users` are the controllers to steer for, and `usable` the CPUs that may take the NIC's interrupts.
  FlowSteering(const PlanContext& context, DesiredState& desired, const Nic& nic, DesiredState::Views users,
               CpuSet usable);

  // Keeps the table, and the rules whose sockets still exist.
  void keep();
  // Returns whether every busy flow then arrives near its goal, so that RFS has nothing to add.
  bool steer();

  [[nodiscard]] bool has_placed_any() const { return !placed_.empty(); }
  [[nodiscard]] bool has_placed(const NicVector& entry) const;
  // Whether the RSS table is somebody's tuning, which we leave alone.
  [[nodiscard]] bool is_table_theirs() const;

 private:
  struct Aim {
    const NicFlow* flow = nullptr;
    CpuRates goal;
    std::optional<CpuId> cpu;  // none if it cannot be steered
    double weight = 0;
    bool is_by_rule = false;
  };

  [[nodiscard]] bool may_write(const std::optional<SettingId>& id) const;
  [[nodiscard]] std::vector<Channel> find_channels() const;
  [[nodiscard]] std::vector<Aim> aim_flows(const ReceiveMap& now, const std::vector<Channel>& channels) const;
  void choose_levers(std::vector<Aim>& aims) const;
  void want_vectors(const std::vector<Channel>& channels);
  void want_slots(const std::map<std::size_t, unsigned>& queues);
  void want_transmit(const std::vector<Aim>& aims, const std::map<CpuId, ChannelDemand>& demands);
  [[nodiscard]] bool are_all_near(const std::vector<Aim>& aims) const;

  const PlanContext& context_;
  DesiredState& desired_;
  const Nic& nic_;
  DesiredState::Views users_;
  CpuSet usable_;
  std::vector<NicFlow> flows_;
  std::set<unsigned> placed_;  // the channels that serve a steered flow
};

}  // namespace nvmebalance
