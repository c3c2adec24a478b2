#pragma once

#include <optional>
#include <ranges>
#include <span>
#include <string_view>
#include <vector>

#include "history/history.hpp"
#include "model/snapshot.hpp"
#include "plan/shares.hpp"
#include "policy/policy.hpp"
#include "topology/device_node.hpp"
#include "topology/distance.hpp"

namespace nvmebalance {

class Finisher;

// A queue with its observed load.
struct QueueLoad {
  const Queue* queue = nullptr;
  CpuSet cpus;         // the online ones that submit into it
  double rate = 0;     // requests a second
  CpuRates submitted;  // empty if it is idle, or if not even their nodes are known
  CpuRates handled, received, arrived;
  // TCP: how its replies were seen to arrive, and their socket. Both are null unless that socket still exists.
  const TcpFlow* flow = nullptr;
  const Socket* socket = nullptr;
  bool submitters_are_guessed = false;  // only the queue is known, and `submitted` is spread evenly over its CPUs
  double work = 0;                      // the share of a CPU that its handler takes, by estimate; 0 unless it is busy
  // The units that submit nearly all of its requests, and their CPUs, if cpusets confine them. Otherwise both are
  // empty.
  std::vector<std::string_view> units;
  CpuSet unit_cpus;

  [[nodiscard]] bool is_admin() const { return queue->id == admin_queue; }
  [[nodiscard]] bool is_busy() const { return rate >= least_busy_rate; }
};

// A controller with its policy and its observed load.
struct ControllerView {
  const Controller* controller = nullptr;
  const Finisher* finisher = nullptr;
  const Rule* rule = nullptr;
  const ControllerActivity* activity = nullptr;  // null if it was not watched

  Strategy strategy{};
  CpuSet allowed;           // for its workers and its receive path
  CpuSet allowed_for_irqs;  // the same without those that are kept clear of interrupts

  DeviceNode node;
  std::optional<NodeId> effective_node;
  std::optional<NodeId> home;  // the effective node, unless that rests on a narrow lead among the submitters

  std::vector<QueueLoad> queues;  // one for each of Controller::queues
  double rate = 0;
  CpuRates submitted;  // empty if it is idle, or if they are unknown
  // TCP: its workers run where replies arrive, so steering those moves them. That holds on the unbound workqueue, and
  // on the bound one for a controller that connected while wq_unbound was set. Otherwise each has a CPU of its own.
  bool worker_follows_arrival = false;

  [[nodiscard]] bool is_busy() const { return rate >= least_busy_rate; }
  // The policy leaves it in our care, though it may not be live just now.
  [[nodiscard]] bool is_ours() const {
    return strategy != Strategy::Ignore && controller->finished_by() != FinishedBy::Unknown;
  }
  [[nodiscard]] bool is_placeable() const { return is_ours() && controller->is_live() && !allowed.empty(); }
  // Whether the guard undid a move for this controller, or for a group that it is in.
  [[nodiscard]] bool is_subject_of(const Veto& veto) const;
};

// The planner's input, with what all of its stages derive from it.
struct PlanContext {
  PlanContext(const Snapshot& machine, const Activity& seen, const Policy& rules, const History& past, Time time);

  // The CPUs of `allowed` on the nodes of `cpus`; for a node that has none, those on the nearest that has.
  [[nodiscard]] CpuSet nearest(const CpuSet& allowed, const CpuSet& cpus) const;
  // The same for one node. A node without CPUs goes by the firmware's distances.
  [[nodiscard]] CpuSet nearest(const CpuSet& allowed, NodeId node) const;
  // The CPUs for a setting that several controllers share. On each node, these are the CPUs that are allowed for every
  // controller that may use the node. If there are none, they are the CPUs that are allowed for any of them.
  [[nodiscard]] CpuSet allowed_in_common(std::span<const ControllerView* const> sharers) const;
  // The CPUs that are online, and neither isolated nor excluded by the policy.
  [[nodiscard]] CpuSet usable_cpus() const { return processors.online - processors.isolated - policy.exclude_cpus; }
  [[nodiscard]] NodeShares shares(const CpuRates& rates) const { return by_node(processors, rates); }
  // For a stage that has levers for only one way of finishing.
  [[nodiscard]] auto views_of(FinishedBy way) const {
    return views |
           std::views::filter([way](const ControllerView& view) { return view.controller->finished_by() == way; });
  }

  const Snapshot& snapshot;
  const Processors& processors;
  const Activity& activity;
  const Policy& policy;
  const History& history;
  Time now;
  Distances distances;
  std::vector<ControllerView> views;  // one for each of Snapshot::controllers
};

}  // namespace nvmebalance
