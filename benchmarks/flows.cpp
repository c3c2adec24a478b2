#include <fmt/format.h>

#include <algorithm>
#include <ctime>
#include <random>
#include <stdexcept>
#include <vector>

#include "discover/net/read_routes.hpp"
#include "discover/net/steering_state.hpp"
#include "discover/read.hpp"
#include "examples/fake_host.hpp"
#include "parts.hpp"
#include "plan/plan.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned flow_cpus = 256;
constexpr unsigned flow_controllers = 8;
constexpr unsigned flows_of_each = 250;
constexpr unsigned first_flow_port = 40000;

Snapshot host_with_flows(const RssTable& table) {
  FakeHost host{{.nodes = {{"0-127"}, {"128-255"}}}};
  host.add_nic({.channels = flow_cpus});
  host.write(reading::steering_path("eth0"), reading::SteeringState{table, true, 1024}.text());
  std::string answers = "version 1";
  std::vector<std::string> queues(flows_of_each);
  for (unsigned cpu = 0; cpu < flow_cpus; ++cpu)
    queues[cpu % flows_of_each] += fmt::format("{}{}", cpu < flows_of_each ? "" : ",", cpu);
  for (unsigned index = 0; index < flow_controllers; ++index) {
    host.add_tcp_controller({.traddr = fmt::format("192.0.2.{}", 10 + index), .queues = queues});
    for (unsigned queue = 0; queue < flows_of_each; ++queue) {
      answers += fmt::format("\nsocket nvme{} 192.0.2.1 {}", index, first_flow_port + queue);
    }
  }
  host.write(reading::answers_path, answers);
  return read_snapshot(host.root());
}

// Each queue is busy, and its replies arrive where a random hash puts them.
Activity busy_flows(const RssTable& table, bool with_flows) {
  std::mt19937 random{1};
  Activity activity{.source = ActivitySource::Bpf, .nic_bytes = {{"eth0", 8e9}}};
  for (unsigned index = 0; index < flow_controllers; ++index) {
    ControllerActivity& seen = activity.controllers[fmt::format("nvme{}", index)];
    seen = {.source = ActivitySource::Bpf, .wire_bytes = 1e9};
    for (unsigned cpu = 0; cpu < flows_of_each; ++cpu) {
      const auto hash = static_cast<std::uint32_t>(random());
      const unsigned receive_queue = table.slots[table.slot_of(hash)];
      QueueActivity& queue = seen.queues[QueueId{cpu + 1}];
      queue.submitted = queue.handled = {{CpuId{cpu}, seen.submitted[CpuId{cpu}] = 1000}};
      queue.received = {{CpuId{receive_queue}, 1000}};
      if (!with_flows) continue;
      queue.arrived = queue.received;
      queue.flow = {"eth0", first_flow_port + cpu, receive_queue, hash};
    }
  }
  return activity;
}

double median_plan_milliseconds(const Snapshot& snapshot, const Activity& activity, const Policy& policy) {
  std::vector<double> runs;
  for (int run = 0; run < 5; ++run) {
    const std::clock_t start = std::clock();
    static_cast<void>(make_plan(snapshot, activity, policy));
    runs.push_back(1e3 * static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
  }
  std::ranges::sort(runs);
  return runs[runs.size() / 2];
}

}  // namespace

void time_flows() {
  const RssTable table = RssTable::even(RssTable::Layout::Cyclic, 2048, flow_cpus);
  const Snapshot snapshot = host_with_flows(table);
  const Activity with = busy_flows(table, true);
  const auto is_slot = [](const Change& change) { return change.setting.kind == SettingKind::RssSlot; };
  if (std::ranges::none_of(make_plan(snapshot, with, {}).changes, is_slot))
    throw std::runtime_error{"nothing is steered"};
  Policy off;
  off.network = NetworkUse::Off;
  const Activity without = busy_flows(table, false);
  fmt::print("{:.0f} {:.0f} {:.0f}\n", median_plan_milliseconds(snapshot, with, {}),
             median_plan_milliseconds(snapshot, without, {}), median_plan_milliseconds(snapshot, with, off));
}

}  // namespace nvmebalance
