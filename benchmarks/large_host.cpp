#include <fmt/core.h>

#include "examples/fake_host.hpp"
#include "parts.hpp"
#include "support/unpack.hpp"

namespace nvmebalance {
namespace {

constexpr unsigned cores = 128;

// irqbalance reads these, and we do not.
void add_files_for_irqbalance(FakeHost& host) {
  std::string stat = "cpu  0 0 0 0 0 0 0 0 0 0";
  for (unsigned cpu = 0; cpu < 2 * cores; ++cpu) {
    stat += fmt::format("\ncpu{} 1000 0 1000 100000 0 10 10 0 0 0", cpu);
    const std::string directory = fmt::format("/sys/devices/system/cpu/cpu{}", cpu);
    const unsigned node = cpu % cores / (cores / 2);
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
  FakeHost host{{.nodes = {{"0-63,128-191"}, {"64-127,192-255"}}, .sibling_offset = cores}};
  std::vector<FakeQueue> queues;
  queues.reserve(cores);
  for (unsigned core = 0; core < cores; ++core) queues.push_back({fmt::format("{},{}", core, core + cores)});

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
    interrupts += host.root().read("/proc/interrupts").value();
  }
  host.root().add_file("/proc/interrupts", std::move(interrupts), 0444);
  add_files_for_irqbalance(host);
  unpack(host.root(), directory);
}

}  // namespace nvmebalance
