#pragma once

#include <gmock/gmock.h>

#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "plan/feedback.hpp"
#include "plan/plan.hpp"
#include "plan/shares.hpp"
#include "policy/load.hpp"
#include "support/values.hpp"

namespace nvmebalance {

inline void PrintTo(const Change& change, std::ostream* out) {
  *out << name_of(change.setting.kind) << ' ' << change.setting.device << ' ' << change.setting.item << ": "
       << change.from << " -> " << change.to << " (" << name_of(change.reason) << ')';
}
inline void PrintTo(const Advice& advice, std::ostream* out) { *out << advice.id << ": " << advice.text; }
inline void PrintTo(Reason reason, std::ostream* out) { *out << name_of(reason); }
inline void PrintTo(Verdict verdict, std::ostream* out) { *out << name_of(verdict); }

// Writes a setting, with the effects that this has in the kernel.
inline void set_value(Snapshot& snapshot, const SettingId& id, const std::string& value) {
  snapshot.settings.at(id).value = value;
  for_each_vector(snapshot, [&](Vector& vector) {
    if (vector.affinity != id && vector.managed_cpu != id) return;
    const CpuSet online = cpus(value) & snapshot.processors.online;
    if (!online.empty()) vector.effective = {online.front()};
  });
  for (Controller& controller : snapshot.controllers) {
    for (Queue& queue : controller.queues) {
      if (queue.io_cpu == id || queue.worker_cpu == id) queue.worker = cpus(value).front();
    }
  }
  if (id.kind != SettingKind::RfsFlows || !snapshot.rfs_table) return;
  std::set<SettingId>& users = snapshot.settings.at(*snapshot.rfs_table).dependents;
  users.erase(id);
  if (value != "0") users.insert(id);
}

// The planner's input, and a stand-in for the writer and the kernel.
struct Scene {
  explicit Scene(Snapshot machine) : snapshot{std::move(machine)} {}
  explicit Scene(const FakeHost& host, std::string_view yaml = "")
      : snapshot{read_snapshot(host.root())}, policy{parse_policy(yaml, "policy.yaml").value()} {}

  // As the BPF observer would see `rate` requests a second from these CPUs. Replaces the controller's load.
  void load(const std::string& name, std::string_view from, double rate = 10'000) {
    load(name, evenly(cpus(from), rate));
  }
  void load(const std::string& name, const CpuRates& rates) {
    ControllerActivity& seen = activity.controllers[name] = {.source = ActivitySource::Bpf, .submitted = rates};
    activity.source = ActivitySource::Bpf;
    const Controller& controller = *std::ranges::find(snapshot.controllers, name, &Controller::name);
    for (const Queue& queue : controller.queues) {
      for (const auto& [cpu, rate] : rates) {
        if (queue.cpus.contains(cpu) && !queue.polled) seen.queues[queue.id].submitted[cpu] = rate;
      }
    }
    if (!controller.connection) return;
    seen.wire_bytes = 4096 * total(rates);
    double all = 0;
    for (const auto& [other, its] : activity.controllers) all += its.wire_bytes;
    for (const std::string& port : controller.connection->ports) {
      activity.nic_bytes[port] = all / static_cast<double>(controller.connection->ports.size());
    }
  }

  // Puts each run of `size` CPUs in one L3 or cluster.
  void group(std::optional<CpuId> Cpu::* domain, unsigned size) {
    for (auto& [id, cpu] : snapshot.processors.cpus) cpu.*domain = CpuId{number(id) / size * size};
  }
  // As /proc/stat would show these CPUs. Those that were never named are idle.
  void busy(std::string_view list, double share) {
    for (const CpuId cpu : snapshot.processors.online) activity.cpu_busy.try_emplace(cpu, 0);
    for (const CpuId cpu : cpus(list)) activity.cpu_busy[cpu] = share;
  }
  // As the observer would see each vector and bound worker at work where it is now.
  void see_handlers() {
    for (const Controller& controller : snapshot.controllers) {
      const auto seen = activity.controllers.find(controller.name);
      if (seen == activity.controllers.end()) continue;
      for (const Queue& queue : controller.queues) {
        const auto its = seen->second.queues.find(queue.id);
        if (its == seen->second.queues.end()) continue;
        const CpuId cpu = queue.vector ? queue.vector->effective.front() : queue.worker.value();
        its->second.handled = {{cpu, total(its->second.submitted)}};
        if (queue.worker) its->second.received = its->second.handled;
      }
    }
  }

  Plan plan() const { return make_plan(snapshot, activity, policy, history, now); }

  Plan apply() {
    Plan made = plan();
    history.pacing.note_wanted(made.debouncing, now);
    for (const Change& change : made.changes) write(change);
    return made;
  }

  void write(const Change& change) {
    learn_from_write(history, snapshot, change, now);
    set_value(snapshot, change.setting, change.to);
    JournalEntry& entry =
        history.journal.held.try_emplace(change.setting, JournalEntry{.original = change.from}).first->second;
    entry.written = change.to;
    entry.reason = name_of(change.reason);
    entry.incarnation = snapshot.settings.at(change.setting).incarnation;
    if (change.reason == Reason::HandBack) history.journal.held.erase(change.setting);
  }

  Snapshot snapshot;
  Policy policy;
  Activity activity;
  History history;
  Time now{};
};

inline FakeHost with_drive(const FakeDrive& drive, const FakeMachine& machine = {}) {
  FakeHost host{machine};
  host.add_drive(drive);
  return host;
}

// One writable vector that both nodes share, on CPU 2, of a drive whose node is unknown.
inline FakeDrive shared_vector() {
  return {.node = -1, .queues = {{.cpus = "0-7", .effective = "2"}}, .vectors = FakeVectors::Single};
}

// One queue whose receive vectors are on node 0, through a NIC on node 1.
inline FakeHost with_tcp(FakeWorkqueue workqueue, const FakeTcpController& controller = {},
                         const FakeNic& nic = {.affinity = {"0", "1"}}, const FakeMachine& machine = {}) {
  FakeHost host{machine};
  host.load_tcp_module({.workqueue = workqueue});
  host.add_nic(nic);
  host.add_tcp_controller(controller);
  return host;
}

inline std::vector<std::string> targets(const Plan& plan, SettingKind kind) {
  std::vector<std::string> values;
  for (const Change& change : plan.changes) {
    if (change.setting.kind == kind) values.push_back(change.to);
  }
  return values;
}

inline CpuSet overloaded_cpus(const Plan& plan) {
  CpuSet found;
  for (const OverloadedCpu& entry : plan.overloaded) found.insert(entry.cpu);
  return found;
}

inline std::vector<std::string> advice_ids(const Plan& plan) {
  std::vector<std::string> ids;
  ids.reserve(plan.advice.size());
  for (const Advice& advice : plan.advice) ids.push_back(advice.id);
  return ids;
}

inline Advice advice_on(const Plan& plan, AdviceId id) {
  const auto found = std::ranges::find(plan.advice, id, &Advice::id);
  return found == plan.advice.end() ? Advice{} : *found;
}

MATCHER_P2(Sets, to, reason, "") { return arg.to == to && arg.reason == reason; }
MATCHER_P(Within, list, "") { return !cpus(arg).empty() && cpus(list).covers(cpus(arg)); }

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::UnorderedElementsAre;

}  // namespace nvmebalance
