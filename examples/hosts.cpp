#include "examples/hosts.hpp"

#include <fmt/format.h>

#include "examples/fake_module.hpp"

namespace nvmebalance {
namespace {

// One queue for each core, but the last two cores share one.
std::vector<FakeQueue> cloud_queues() {
  const std::string node_0_and_absent_cpus = "0-15,32-47,64-127";
  std::vector<FakeQueue> queues;
  queues.reserve(31);
  for (unsigned core = 0; core < 30; ++core) {
    queues.push_back({.cpus = fmt::format("{},{}", core, core + 32), .affinity = node_0_and_absent_cpus});
  }
  queues.push_back({.cpus = "30-31,62-63", .affinity = node_0_and_absent_cpus});
  return queues;
}

ControllerActivity cloud_drive_activity(const std::vector<FakeQueue>& queues, const CpuSet& load, double rate) {
  const double per_cpu = rate / static_cast<double>(load.size());
  ControllerActivity drive{.source = ActivitySource::Bpf};
  for (unsigned qid = 1; qid <= queues.size(); ++qid) {
    for (const CpuId cpu : CpuSet::parse_list(queues[qid - 1].cpus).value() & load) {
      QueueActivity& queue = drive.queues[QueueId{qid}];
      drive.submitted[cpu] = queue.submitted[cpu] = per_cpu;
      queue.handled[CpuId{0}] += per_cpu;  // Xen takes the first CPU of a mask
    }
  }
  return drive;
}

}  // namespace

ExampleHost cloud_host() {
  constexpr unsigned drives = 8;
  constexpr double requests_per_second = 165'000;
  const FakeMachine machine{.nodes = {{"0-15,32-47"}, {"16-31,48-63"}}, .sibling_offset = 32};
  const CpuSet load = CpuSet::parse_list(machine.nodes[1].cpus).value();
  const auto queues = cloud_queues();

  ExampleHost example{FakeHost{machine}, {.source = ActivitySource::Bpf}};
  example.host.write("/sys/devices/system/cpu/possible", "0-127");
  for (unsigned drive = 0; drive < drives; ++drive) {
    example.host.add_drive({.address = fmt::format("0000:00:{:02x}.0", 0x17 + drive),
                            .node = -1,
                            .queues = queues,
                            .vectors = FakeVectors::Xen,
                            .admin_affinity = queues[0].affinity});
    example.activity.controllers[fmt::format("nvme{}", drive)] =
        cloud_drive_activity(queues, load, requests_per_second / drives);
  }
  return example;
}

ExampleHost arm_server() {
  FakeHost host{{.nodes = {{.cpus = "0-23", .has_memory = false, .distances = "10 12 20 22"},
                           {.cpus = "24-47", .distances = "12 10 22 24"},
                           {.cpus = "48-71", .has_memory = false, .distances = "20 22 10 12"},
                           {.cpus = "72-95", .distances = "22 24 12 10"}},
                 .nodes_per_package = 2,
                 .kernel = "5.10.0"}};
  host.load_tcp_module({.workqueue = FakeWorkqueue::AlwaysBound});
  host.add_nic({.name = "eth0", .node = 2, .channels = 4, .affinity = {"0", "1", "2", "3"}});
  host.add_tcp_controller({.interface = "eth0"});

  constexpr double requests_per_second = 79'000;
  constexpr double bytes_per_request = 4096 + 400;  // with NVMe, TCP and Ethernet headers
  const CpuRates load{{CpuId{69}, requests_per_second / 2}, {CpuId{70}, requests_per_second / 2}};
  const CpuRates on_cpu_0{{CpuId{0}, requests_per_second}};
  const ControllerActivity controller{
      .source = ActivitySource::Bpf,
      .submitted = load,
      .queues = {{QueueId{1}, {.submitted = load, .handled = on_cpu_0, .received = on_cpu_0}}},
      .wire_bytes = requests_per_second * bytes_per_request};
  return {with_module_loaded(std::move(host)),
          {.source = ActivitySource::Bpf,
           .controllers = {{"nvme0", controller}},
           .nic_bytes = {{"eth0", controller.wire_bytes}},
           .cpu_busy = {{CpuId{0}, 0.95}, {CpuId{69}, 0.4}, {CpuId{70}, 0.4}}}};
}

ExampleHost two_drives() {
  constexpr double requests_per_second = 500'000;
  constexpr double from_each_cpu_to_each_drive = requests_per_second / 16 / 2;
  const std::vector<FakeQueue> queues{{"0-3"}, {"4-7"}, {"8-11"}, {"12-15"}};
  ExampleHost example{FakeHost{{.nodes = {{"0-7"}, {"8-15"}}}}, {.source = ActivitySource::Bpf}};

  ControllerActivity drive{.source = ActivitySource::Bpf};
  for (unsigned qid = 1; qid <= queues.size(); ++qid) {
    const CpuSet cpus = CpuSet::list_or_empty(queues[qid - 1].cpus);
    QueueActivity& queue = drive.queues[QueueId{qid}];
    for (const CpuId cpu : cpus) {
      drive.submitted[cpu] = queue.submitted[cpu] = from_each_cpu_to_each_drive;
      queue.handled[cpus.front()] += from_each_cpu_to_each_drive;
      example.activity.cpu_busy[cpu] = cpu == cpus.front() ? 1 : 0.3;
    }
    example.activity.cpu_interrupts[cpus.front()] = 0.7;
  }
  for (const char* name : {"nvme0", "nvme1"}) {
    example.host.add_drive({.queues = queues, .vectors = FakeVectors::Managed});
    example.activity.controllers[name] = drive;
  }
  return example;
}

}  // namespace nvmebalance
