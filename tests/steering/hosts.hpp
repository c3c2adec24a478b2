#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "discover/net/read_routes.hpp"
#include "discover/net/steering_state.hpp"
#include "plan/scene.hpp"

namespace nvmebalance {

using reading::SteeringState;

inline const SettingId table_id{SettingKind::RssSlot, "eth0", ""};

inline std::string flow_at(unsigned port) { return fmt::format("192.0.2.10 4420 192.0.2.1 {}", port); }
inline SettingId rule_at(unsigned port) { return {SettingKind::NtupleRule, "eth0", flow_at(port)}; }

inline SteeringState with_table(unsigned queues, RssTable::Layout layout = RssTable::Layout::Cyclic) {
  return {.table = RssTable::even(layout, 128, queues)};
}

inline SteeringState with_rules(unsigned queues, unsigned capacity, std::vector<reading::NtupleRule> rules = {}) {
  return {with_table(queues).table, true, capacity, false, std::move(rules)};
}

// The socket of queue N has the port `first` + N - 1.
inline void connect(FakeHost& host, unsigned first = 40000, const std::string& address = "192.0.2.1") {
  std::string answers = "version 1";
  for (unsigned port = first; port < first + 8; ++port) answers += fmt::format("\nsocket nvme0 {} {}", address, port);
  host.write(reading::answers_path, answers);
}

// A controller with an I/O queue and a bound worker for each CPU, behind a NIC whose vectors all fire on CPU 0.
inline FakeHost steerable(const SteeringState& state, FakeNic nic = {.channels = 8, .driver = "igb"},
                          FakeWorkqueue workqueue = FakeWorkqueue::Bound) {
  if (nic.affinity.empty()) nic.affinity.assign(nic.channels, "0");
  FakeHost host = with_tcp(workqueue, {.queues = {"0", "1", "2", "3", "4", "5", "6", "7"}}, nic);
  host.write(reading::steering_path("eth0"), state.text());
  connect(host);
  return host;
}

// A scene with a NIC that delivers each flow as its rules, its table and its vectors say.
struct SteeringScene : Scene {
  using Scene::Scene;

  std::map<unsigned, std::uint32_t> hashes;  // by submitting CPU; by default 1000 + the CPU
  unsigned first_port = 40000;

  void submit(std::string_view from) {
    load("nvme0", from);
    observe();
  }

  void observe() {
    for (auto& [id, queue] : activity.controllers.at("nvme0").queues) {
      const unsigned cpu = number(id) - 1;
      queue.flow = {"eth0", first_port + cpu, queue_of(cpu), hash_of(cpu)};
      queue.arrived = {{arrival_of(cpu), total(queue.submitted)}};
    }
  }

  // One pass. A second finds nothing to do, with the old sample or with a new one.
  Plan settle() {
    Plan made = apply();
    Nic& nic = snapshot.nics.at("eth0");
    for (const std::string& value : targets(made, SettingKind::RssSlot)) {
      nic.steering.table = RssTable::parse(value, nic.steering.table.slots.size(), nic.receive_queues.size()).value();
    }
    for (const Change& change : made.changes) {
      if (change.setting.kind == SettingKind::NtupleRule && change.from.empty()) --nic.steering.free_rules;
    }
    EXPECT_THAT(plan().changes, IsEmpty());
    observe();
    EXPECT_THAT(plan().changes, IsEmpty());
    return made;
  }

  std::uint32_t hash_of(unsigned cpu) const { return hashes.contains(cpu) ? hashes.at(cpu) : 1000 + cpu; }

  unsigned queue_of(unsigned cpu) const {
    const auto rule = snapshot.settings.find(rule_at(first_port + cpu));
    if (rule != snapshot.settings.end() && !rule->second.value.empty()) return number(rule->second.cpus().front());
    const auto& slots = snapshot.nics.at("eth0").steering.table.slots;
    return slots.empty() ? 0 : slots[hash_of(cpu) % slots.size()];
  }

  CpuId arrival_of(unsigned cpu) const {
    const auto& vectors = snapshot.nics.at("eth0").vectors;
    return std::ranges::find(vectors, queue_of(cpu), &NicVector::receive_queue)->vector.effective.front();
  }

  // Where the flows of these submitters arrive: "2 5".
  std::string arrivals(std::string_view from) const {
    std::vector<unsigned> all;
    for (const CpuId cpu : cpus(from)) all.push_back(number(arrival_of(number(cpu))));
    return fmt::to_string(fmt::join(all, " "));
  }

  // The transmit queues that XPS gives to a CPU.
  std::vector<unsigned> sends_on(unsigned cpu) const {
    std::vector<unsigned> queues;
    for (const auto& [queue, xps] : snapshot.nics.at("eth0").xps) {
      if (snapshot.settings.at(xps).cpus().contains(CpuId{cpu})) queues.push_back(queue);
    }
    return queues;
  }
};

}  // namespace nvmebalance
