#include <fmt/format.h>

#include "examples/fake_host.hpp"
#include "parts.hpp"
#include "support/unpack.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned cpus = 256;
constexpr unsigned queues_of_a_drive = 128;
constexpr std::string_view idle_disk = "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0";

FakeHost two_sockets() { return FakeHost{{.nodes = {{"0-127"}, {"128-255"}}}}; }

// irqbalance cannot start without these.
void add_files_for_irqbalance(FakeHost& host) {
  std::string stat = "cpu  0 0 0 0 0 0 0 0 0 0";
  for (unsigned cpu = 0; cpu < cpus; ++cpu) {
    stat += fmt::format("\ncpu{} 1000 0 1000 100000 0 10 10 0 0 0", cpu);
    const std::string directory = fmt::format("/sys/devices/system/cpu/cpu{}", cpu);
    const unsigned node = cpu / (cpus / 2);
    host.root().add_link(fmt::format("{}/node{}", directory, node), fmt::format("../../node/node{}", node));
  }
  host.write("/proc/stat", stat);
  for (const int node : {0, 1}) {
    host.write(fmt::format("/sys/devices/system/node/node{}/meminfo", node),
               fmt::format("Node {0} MemTotal: 67108864 kB\nNode {0} MemFree: 33554432 kB", node));
  }
}

}  // namespace

void write_large_host(const std::string& directory, unsigned drives) {
  FakeHost host = two_sockets();
  std::vector<FakeQueue> queues;
  queues.reserve(queues_of_a_drive);
  for (unsigned queue = 0; queue < queues_of_a_drive; ++queue) {
    queues.push_back({fmt::format("{}-{}", 2 * queue, 2 * queue + 1)});
  }

  // FakeHost would copy the whole of it for each row that it adds.
  std::string interrupts = host.root().read("/proc/interrupts").value();
  for (unsigned drive = 0; drive < drives; ++drive) {
    host.remove("/proc/interrupts");
    const FakeVectors vectors = drive % 3 == 0 ? FakeVectors::Writable : FakeVectors::Managed;
    const std::string function =
        host.add_drive({.node = static_cast<int>(drive % 2), .queues = queues, .vectors = vectors});
    host.write(function + "/local_cpus",
               host.root().read(fmt::format("/sys/devices/system/node/node{}/cpumap", drive % 2)).value());
    for (const char* id : {"vendor", "device", "subsystem_vendor", "subsystem_device"})
      host.write(function + '/' + id, "0x1b36");
    host.write(fmt::format("/sys/block/nvme{}n1/stat", drive), idle_disk);
    interrupts += host.root().read("/proc/interrupts").value();
  }
  host.root().add_file("/proc/interrupts", std::move(interrupts), 0444);
  add_files_for_irqbalance(host);
  unpack(host.root(), directory);
}

void write_fabric_host(const std::string& directory, unsigned controllers) {
  FakeHost host{{.nodes = {{"0-15"}, {"16-31"}}}};
  host.add_nic({.channels = 8});
  for (const char* direction : {"rx", "tx"}) {
    host.write(fmt::format("/sys/class/net/eth0/statistics/{}_bytes", direction), "0");
  }
  constexpr unsigned targets = 4;
  for (unsigned index = 0; index < controllers; ++index) {
    host.add_tcp_controller({.traddr = fmt::format("192.0.2.{}", 10 + index % targets),
                             .interface = index < targets ? "eth0" : "",  // one route for each target
                             .queues = {"0-15", "16-31"},
                             .nqn = fmt::format("nqn.2020-01.example:volume{}", index)});
    host.write(fmt::format("/sys/block/nvme{0}c{0}n1/stat", index), idle_disk);
  }
  unpack(host.root(), directory);
}

}  // namespace nvmebalance
