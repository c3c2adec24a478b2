#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "report/report.hpp"
#include "support/values.hpp"

namespace nvmebalance {

// A report's parts, written out so that these tests do not depend on what the planner decides.
struct Scene {
  Snapshot snapshot{
      .processors = {.online = cpus("0-7"), .nodes = {{NodeId{0}, cpus("0-3")}, {NodeId{1}, cpus("4-7")}}}};
  Activity activity{.source = ActivitySource::Bpf};
  Policy policy;
  Plan plan;
  std::optional<std::vector<Outcome>> outcomes;

  [[nodiscard]] Report report() const { return {snapshot, activity, policy, plan, outcomes}; }

  // A drive of unknown node, loaded from node 1, with no I/O queue yet.
  void add_drive() {
    const std::size_t index = plan.controllers.size();
    snapshot.controllers.push_back({.name = fmt::format("nvme{}", index),
                                    .transport = "pcie",
                                    .address = fmt::format("0000:00:{:02x}.0", index + 4),
                                    .serial = "S1",
                                    .reported_node = -1,
                                    .queues = {{.vector = Vector{.irq = IrqId{33}}}}});
    plan.controllers.push_back({.verdict = Verdict::Fixable,
                                .effective_node = NodeId{1},
                                .submitters_source = ActivitySource::Bpf,
                                .submitters = cpus("5"),
                                .submitters_by_node = {{NodeId{1}, 1.0}},
                                .now = {0.0, {{Part::Interrupt, 0.0}, {Part::Completion, 1.0}}},
                                .planned = {1.0, {{Part::Interrupt, 1.0}, {Part::Completion, 1.0}}},
                                .queues = {{.runs_on = cpus("0"), .planned = cpus("0"), .reason = Reason::InPlace}}});
    plan.verdict = Verdict::Fixable;
  }

  // To the last drive: a queue whose vector moves if `to` differs from `from`.
  void add_queue(unsigned irq, unsigned from, unsigned to, Reason reason) {
    Controller& controller = snapshot.controllers.back();
    const QueueId id{static_cast<unsigned>(controller.queues.size())};
    controller.queues.push_back({.id = id, .cpus = cpus("0-7"), .vector = Vector{.irq = IrqId{irq}}});
    plan.controllers.back().queues.push_back(
        {.id = id, .managed = false, .runs_on = {CpuId{from}}, .planned = {CpuId{to}}, .reason = reason});
    if (from == to) return;
    const SettingId setting{SettingKind::IrqAffinity, controller.address, fmt::format("q{}", number(id))};
    snapshot.settings[setting].irq = IrqId{irq};
    plan.changes.push_back({setting, controller.name, fmt::format("/proc/irq/{}/smp_affinity_list", irq),
                            std::to_string(from), std::to_string(to), reason});
  }

  static Scene one_move() {
    Scene scene;
    scene.add_drive();
    scene.add_queue(34, 2, 5, Reason::FollowSubmitters);
    return scene;
  }

  // Something of everything that a report can hold.
  static Scene full() {
    Scene scene = one_move();
    scene.snapshot.controllers.push_back({.name = "nvme1",
                                          .transport = "tcp",
                                          .address = "traddr=192.0.2.10,trsvcid=4420",
                                          .queues = {{.id = QueueId{1}, .cpus = cpus("0-7")}},
                                          .connection = Connection{.traddr = "192.0.2.10",
                                                                   .interface = "bond0",
                                                                   .ports = {"eth0", "eth1"},
                                                                   .sockets = {{"192.0.2.1", 40000}}}});
    scene.plan.controllers.push_back({.verdict = Verdict::NeedsOperator,
                                      .idle = true,
                                      .now = {.parts = {{Part::Worker, {}}, {Part::Receive, {}}}},
                                      .queues = {{.id = QueueId{1}, .reason = Reason::WorkerFixed}}});
    scene.snapshot.controllers.push_back({.transport = "pcie", .address = "0000:99:00.0"});
    scene.plan.controllers.push_back({.verdict = Verdict::Unknown});
    scene.plan.withheld.push_back(
        {.setting = {SettingKind::IrqbalanceBan, "irqbalance"}, .to = "34", .reason = Reason::KeepFromIrqbalance});
    scene.plan.advice.push_back({"nvme1", "too-few-queues", "Connect again.", "nvme connect"});
    scene.snapshot.warnings.push_back({"/sys/x", "garbled"});
    return scene;
  }
};

}  // namespace nvmebalance
