#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/cpu_set.hpp"
#include "fs/memory_root.hpp"

// Made-up machines for tests and bundled examples. CPU sets are written as kernel-style lists.
//
//   FakeHost host{{.nodes = {{"0-3"}, {"4-7"}}, .isolated = "7"}};
//   host.add_drive({.node = -1, .queues = {{.cpus = "0-7", .affinity = "2"}}});
//   host.write("/proc/irq/default_smp_affinity", "cf");
//   const Snapshot snapshot = read_snapshot(host.root());
namespace nvmebalance {

struct FakeNode {
  std::string cpus;
  bool has_memory = true;
  std::string distances;       // "10 21"; by default 21 to every other node
  std::optional<unsigned> id;  // by default its position
};

// Each node has one L3 cache, and each core its own L2.
struct FakeMachine {
  std::vector<FakeNode> nodes{{"0-3"}, {"4-7"}};
  std::string offline;
  std::string isolated;
  unsigned sibling_offset = 0;  // 32 puts CPUs 0 and 32 on one core
  unsigned nodes_per_package = 1;
  std::string kernel = "6.12.30";
  std::string cmdline = "root=/dev/sda1 ro";
};

struct FakeQueue {
  std::string cpus;                      // those that submit into it
  std::string affinity;                  // its vector's mask; by default `cpus`
  std::optional<std::string> effective;  // by default the mask's first CPU, and blank under Xen
  bool polled = false;                   // it has no vector; such queues come last
};

enum class FakeVectors {
  Writable,  // mode 0644, which on its own does not tell whether they are managed
  Managed,   // mode 0444
  Xen,       // mode 0644 on a Xen event channel
  Single,    // one vector for the admin queue and all others, with the first queue's `affinity`
};

// The drive is nvmeN, counting TCP controllers too, and its disk nvmeNn1.
struct FakeDrive {
  std::string address;  // by default 0000:81:00.0 for nvme0, 0000:82:00.0 for nvme1, ..., each behind its own bridge
  int node = 1;
  std::optional<int> bridge_node;  // by default `node`
  std::vector<FakeQueue> queues{{"0-3"}, {"4-7"}};
  FakeVectors vectors = FakeVectors::Writable;
  std::optional<unsigned> first_irq;  // the admin vector's; by default the next free number from 40
  std::string admin_affinity;         // by default all CPUs
  bool threaded = false;              // each handler has a thread, whose id is 1000 + its IRQ
  unsigned rq_affinity = 1;
  std::optional<unsigned> multipath;  // the subsystem S that it is a path of: nvmeSn1, with the hidden nvmeScNn1
  std::string state = "live";
  std::string serial;  // by default "S<N>"
  std::string model = "Example NVMe SSD";
};

// One vector for control, then one for each channel, which is a receive and a transmit queue.
struct FakeNic {
  std::string name = "eth0";
  std::string address;  // by default 0000:c1:00.0, 0000:c2:00.0, ...
  int node = 1;
  unsigned channels = 2;
  unsigned leftover_vectors = 0;      // those of channels that were switched off
  std::vector<std::string> affinity;  // by channel; all CPUs for those left out
  std::optional<unsigned> first_irq;
  bool virtio = false;  // as virtioN, with two vectors for each channel: input, then output
  bool managed = false;
  std::string rps;
  unsigned rfs_flows = 0;
  std::string driver = "ice";
  std::vector<std::string> handlers;  // all its vectors, in place of ice's names; `affinity` is then by vector
};

struct FakeTcpController {
  std::string traddr = "192.0.2.10";  // IPv4 or IPv6
  std::string trsvcid = "4420";
  std::string host_traddr;
  std::string host_iface;
  std::string interface = "eth0";     // the route to `traddr` uses it; empty for no route
  std::vector<std::string> queues;    // the CPUs of each; by default one queue for all
  std::vector<std::string> io_cpu;    // for each queue, on a kernel that has such files
  std::optional<unsigned> multipath;  // the subsystem that it is a path of; by default one of its own
  std::string iopolicy = "numa";
  unsigned rq_affinity = 1;
  std::string state = "live";
  std::string nqn = "nqn.2020-01.example:storage";
};

enum class FakeWorkqueue { AlwaysBound, Bound, Unbound };  // the first is a kernel without `wq_unbound`

struct FakeTcpModule {
  FakeWorkqueue workqueue = FakeWorkqueue::Bound;
  std::string cpus;  // this and the next two are for an unbound one; by default all CPUs
  std::string scope = "default (cache)";
  bool strict = false;
  std::optional<std::string> cpu_affinity_list;  // on a kernel patched to have it
};

class FakeHost {
 public:
  explicit FakeHost(const FakeMachine& machine = {});
  // CPUs 0-3 and 4-7 on two nodes, and nvme0 on node 1 with IRQs 40 (admin), 41 (CPUs 0-3) and 42 (CPUs 4-7).
  [[nodiscard]] static FakeHost standard();

  // Each returns the device's directory in sysfs: for a drive or a NIC, that of the PCI function.
  std::string add_drive(const FakeDrive& drive = {});
  std::string add_nic(const FakeNic& nic = {});
  std::string add_tcp_controller(const FakeTcpController& controller = {});
  // A bond, VLAN or bridge over interfaces that were added before.
  std::string add_upper_interface(const std::string& name, const std::vector<std::string>& lowers);
  // A function with no driver, behind a bridge of its own unless it is on bus 00 or 80.
  std::string add_pci_function(const std::string& address, unsigned class_code, int node,
                               std::optional<int> bridge_node = {});
  // An array or a mapped device, over disks or partitions that were added before. Only "dm-N" takes a `mapped_name`.
  void add_stacked_device(const std::string& name, const std::vector<std::string>& members,
                          const std::string& mapped_name = {});
  // "nvme0n1p2"
  void add_partition(const std::string& name);
  // As process 1 sees it. A `source` that is not the name of a block device makes a mount without one.
  void mount(const std::string& source, const std::string& point, const std::string& type = "ext4");
  // Until this is called, a host with TCP controllers has the default module.
  void load_tcp_module(const FakeTcpModule& module);

  // Makes or replaces a file, with a newline added. Unlike MemoryRoot, these follow links on the way to it.
  void write(const std::string& path, std::string_view line, unsigned permissions = 0644);
  void remove(const std::string& path);

  [[nodiscard]] MemoryRoot& root() { return root_; }
  [[nodiscard]] const MemoryRoot& root() const { return root_; }

 private:
  struct Interrupt {
    unsigned irq = 0;
    std::string handlers;
    std::string affinity;
    std::optional<std::string> effective;
    std::string chip = "IR-PCI-MSI";
    bool managed = false;
    int node = -1;
  };
  struct Namespace {
    unsigned controller = 0;
    std::string controller_path;
    std::optional<unsigned> multipath;
    std::vector<std::string> queues;
    unsigned rq_affinity = 1;
    std::string iopolicy = "numa";
  };

  void add_node(const FakeMachine& machine, std::size_t position);
  void add_cpu(CpuId cpu, const CpuSet& core, const CpuSet& node, const CpuSet& package, std::size_t package_id);
  void add_interrupt(const std::string& function, const Interrupt& interrupt);
  void add_interrupt_thread(unsigned irq, const std::string& handler);
  void add_drive_vectors(const FakeDrive& drive, const std::string& function, const std::string& name);
  void add_namespace(const Namespace& disk);
  void add_block_device(const std::string& directory, const std::string& name, unsigned major);
  void add_interface(const std::string& directory, const std::string& name);
  void add_route(const std::string& destination, const std::string& interface);
  void bind_driver(const std::string& function, const std::string& driver);
  void append(const std::string& path, std::string_view line);
  void link(const std::string& path, const std::string& target);
  [[nodiscard]] std::string real_path(const std::string& path) const;
  [[nodiscard]] std::string mask_of(const CpuSet& cpus) const;
  [[nodiscard]] CpuSet cpus_near(int node) const;

  MemoryRoot root_;
  CpuSet possible_, online_;
  unsigned controllers_ = 0, nics_ = 0, disks_ = 0, interfaces_ = 0, next_irq_ = 40;
};

}  // namespace nvmebalance
