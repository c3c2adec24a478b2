#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/cpu_set.hpp"

namespace nvmebalance {

using CpuRates = std::map<CpuId, double>;  // events per second on each CPU; idle CPUs are left out

// Fewer requests a second than this are housekeeping, and not a load to follow.
constexpr double least_busy_rate = 20;
// Bytes a second on a NIC: keep-alives, ARP and a login session stay below this.
constexpr double least_telling_traffic = 16'000;

enum class ActivitySource {
  None,
  Bpf,         // every field
  Perf,        // submitters by controller, and queues' interrupts
  Interrupts,  // queues' interrupts only
  Supposed,    // --submitters: submitters by controller
};

// "none", "bpf", "perf", "interrupts", "supposed"
[[nodiscard]] std::string_view name_of(ActivitySource source);

enum class ObserverChoice { Auto, Bpf, Counters, Off };

// How much an observer measures: nothing, a short sample or a full one. Each step adds to the cost of every request.
enum class Attention { None, Submitters, All };

// The replies of one NVMe-TCP queue, as the NIC delivers them.
struct TcpFlow {
  std::string port;  // the NIC, a key of Snapshot::nics
  unsigned local_port = 0;
  unsigned receive_queue = 0;
  std::optional<std::uint32_t> hash;  // the hardware's

  bool operator==(const TcpFlow&) const = default;
};

struct QueueActivity {
  CpuRates submitted;           // by the CPU that made each request
  CpuRates handled;             // by the CPU that took each completion: the interrupt handler's, or the TCP worker's
  CpuRates received;            // TCP: by the CPU that ran the receive path of the queue's socket
  CpuRates arrived;             // TCP: by the CPU that took its packets from the NIC, before RPS or RFS
  std::optional<TcpFlow> flow;  // none if it was not seen, or if it is spread over the ports of a bond
};

// Finished requests, by the disks' own statistics.
struct Flow {
  double requests = 0, bytes = 0;  // per second
  double in_flight = 0;            // on average

  [[nodiscard]] double latency() const { return requests > 0 ? in_flight / requests : 0; }  // the mean, in seconds
  [[nodiscard]] Flow operator+(const Flow& other) const {
    return {requests + other.requests, bytes + other.bytes, in_flight + other.in_flight};
  }
};

struct Throughput {
  Flow reads, writes;

  [[nodiscard]] Flow both() const { return reads + writes; }
  [[nodiscard]] Throughput operator+(const Throughput& other) const {
    return {reads + other.reads, writes + other.writes};
  }
};

// A service, container or virtual machine that submits.
struct UnitActivity {
  CpuRates submitted;
  CpuSet cpus;              // those that its cpuset confines it to; empty if it may run anywhere
  double written_back = 0;  // requests a second that kernel threads make on its behalf, where the kernel says so
};

struct CpuDemand {
  double cpus = 0;     // how many its tasks keep busy
  double waiting = 0;  // the share of the time in which one of them waits for a CPU
};

// What is known of a unit apart from its requests.
struct UnitState {
  struct Memory {
    double bytes = 0;
    double anonymous_bytes = 0;  // the part that is no cached file, shared memory included
  };

  std::string pod;  // the UID of the Kubernetes pod that it is a container of
  std::map<NodeId, Memory> memory;
  std::optional<CpuDemand> demand;  // only of those in Snapshot::applications
};

struct ControllerActivity {
  ActivitySource source = ActivitySource::None;
  CpuRates submitted;  // all queues together
  std::map<QueueId, QueueActivity> queues;
  std::map<std::string, CpuRates> kernel_submitters;  // the part of `submitted` from kernel threads, by their name
  double wire_bytes = 0;                              // TCP: per second in both directions, protocol headers included
  std::map<std::string, double> processes;            // requests a second by the name of the process or kernel thread
  std::map<std::string, UnitActivity> units;          // by name, "postgresql.service"; only BPF sees them
  Throughput throughput;
  bool is_between_bursts = false;  // the submitters are those of its recent bursts
};

// What the machine did over the last sample.
struct Activity {
  ActivitySource source = ActivitySource::None;
  std::string limitation;                                 // why a better source is not in use, if one is not
  std::map<std::string, ControllerActivity> controllers;  // by name; an idle one that is watched has an empty entry
  std::map<std::string, UnitState> units;                 // those that submit, and those that the policy lists
  std::map<std::string, double> nic_bytes;                // per second in both directions, by interface
  std::map<CpuId, double> cpu_busy;                       // 0 to 1; empty if it was not measured
  std::map<CpuId, double> cpu_interrupts;                 // the part of `cpu_busy` in hard and soft interrupts
  double seconds = 0;                                     // the sample's length; 0 if it was not measured

  void add_limitation(std::string_view text);
};

}  // namespace nvmebalance
