#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "model/application.hpp"
#include "model/pci.hpp"
#include "model/processors.hpp"
#include "model/rss_table.hpp"
#include "model/setting.hpp"
#include "model/volume.hpp"

namespace nvmebalance {

// A SettingId in these structs is a key of Snapshot::settings. An empty optional means that the host lacks the lever.

struct Vector {
  IrqId irq{};
  std::optional<SettingId> affinity;
  CpuSet effective;              // where it fires; may be unknown (empty), and lags behind a move
  std::optional<bool> managed;   // as far as that shows without a write
  bool foreign_sharers = false;  // another device's handler is on the same IRQ
  std::optional<SettingId> thread;
  std::optional<SettingId> managed_cpu;  // through our kernel module
};

struct Queue {
  QueueId id{};
  CpuSet cpus;  // those that submit into it, offline ones too; empty for the admin queue or if none do
  // None for a poll queue and for TCP. Queues that share an IRQ hold equal Vectors, named after the highest qid.
  std::optional<Vector> vector;
  bool polled = false;

  // TCP with a bound workqueue: the worker's CPU, from one of these two files or else by the kernel's rule.
  std::optional<CpuId> worker;
  std::optional<SettingId> io_cpu;      // the kernel's own
  std::optional<SettingId> worker_cpu;  // our kernel module's
};

// A namespace as one controller carries it: under native multipath, the hidden path disk.
struct Disk {
  std::string name;                     // "nvme0n1" or "nvme0c0n1"
  std::string path;                     // its directory in sysfs
  std::string head;                     // the disk that applications open
  std::optional<std::uint32_t> device;  // as tracepoints give it: major << 20 | minor
  std::optional<SettingId> rq_affinity;
  bool is_optimized = true;  // by its ANA state; multipath uses any other path only if it has no such one
  bool is_usable = true;     // by its ANA state, optimized or not
  // Only if the controller is live and the namespace has several paths. Otherwise the two above keep their defaults.
  bool is_ana_state_read = false;
};

struct Socket {
  std::string local_address;
  unsigned local_port = 0;
};

// The network namespace that a connection was made from. Outside ours, our routes and interface names do not apply.
enum class NetNamespace { Ours, Other, Unknown };

// Where a controller's workers run on a bound nvme_tcp workqueue. A queue that connects while the wq_unbound parameter
// is set gets no CPU, and its worker runs on whichever CPU wakes it. So controllers of one host can differ.
enum class WorkerBinding {
  Fixed,    // each on the CPU that it was given when it connected
  Arrival,  // where a reply arrives, or a request is made
  Unknown,  // one or the other: the parameter has changed, and no file tells whether it has connected since
};

struct Connection {
  std::string traddr, trsvcid, host_traddr, host_iface, source_address;
  NetNamespace net_namespace{};            // unless it is ours, there is no interface, port or socket
  std::string interface;                   // the one that the route uses, "bond0.100"; empty if unknown
  std::vector<std::string> ports;          // the NICs below it, keys of Snapshot::nics
  std::vector<Socket> sockets;             // those to its target's address and port, which controllers may share
  std::optional<unsigned> queues_granted;  // the target's cap on I/O queues, if `probe` has asked for it
  WorkerBinding binding{};
  bool has_tls = false;
  bool fails_fast = false;     // fast_io_fail_tmo is set, so I/O fails if a reconnect takes long
  bool never_retries = false;  // ctrl_loss_tmo is 0
  std::string target;          // address and port in one spelling, "2001:db8::1 4420"; empty if unknown

  // Names a socket's replies by their source and destination: "192.0.2.10 4420 192.0.2.1 40312".
  [[nodiscard]] std::string flow_name(const Socket& socket) const {
    return target + ' ' + socket.local_address + ' ' + std::to_string(socket.local_port);
  }
};

// What finishes a controller's requests, and so what there is to place.
enum class FinishedBy {
  Unknown,    // a transport that we only list, or a controller without I/O queues
  Interrupt,  // the handler of each queue's vector
  TcpWorker,  // the nvme_tcp worker of each queue
};

struct Controller {
  std::string name;       // "nvme0"; empty for a PCI function that the nvme driver does not have
  std::string transport;  // "pcie", "tcp", or another that we only list
  std::string address;    // "0000:3b:00.0", or the fabrics address file
  std::string key;        // names it across resets and reconnects: the PCI address, or name and target
  std::string path;       // its directory in sysfs
  std::string serial, model, nqn;
  std::string state;      // "live", "resetting", ...; empty if the files do not say
  std::string subsystem;  // "nvme-subsys0"
  std::string iopolicy;   // the subsystem's
  std::optional<int> reported_node;
  std::optional<NodeId> probed_node;  // what `probe` found for this very drive
  bool behind_vmd = false;            // its interrupts arrive through the vectors of an Intel VMD bridge
  bool module_knows_chip = false;     // by its name, our kernel module supports the chip of its interrupts
  bool admin_only = false;            // it has no I/O queue by design, as a discovery controller
  std::vector<Queue> queues;          // by qid, with the admin queue if it has a vector
  std::vector<Disk> disks;
  std::optional<Connection> connection;  // TCP

  [[nodiscard]] bool is_live() const { return !name.empty() && (state.empty() || state == "live"); }
  [[nodiscard]] bool can_carry_io() const { return is_live() && std::ranges::any_of(disks, &Disk::is_optimized); }
  // It reaches its device over a network, which may stop answering. Otherwise it is a PCI function of this host.
  [[nodiscard]] bool is_over_fabric() const { return transport != "pcie"; }
  [[nodiscard]] FinishedBy finished_by() const {
    if (!is_over_fabric()) return FinishedBy::Interrupt;
    return transport == "tcp" && !admin_only ? FinishedBy::TcpWorker : FinishedBy::Unknown;
  }
  [[nodiscard]] const std::string& label() const { return name.empty() ? address : name; }
};

struct NicVector {
  Vector vector;
  // The queues that it serves, if they exist. A vector with neither is for control or is left over.
  std::optional<unsigned> receive_queue, transmit_queue;

  [[nodiscard]] bool serves_a_queue() const { return receive_queue || transmit_queue; }
};

struct ReceiveQueue {
  std::optional<SettingId> rps, rfs_flows;
};

// The ways to choose a flow's receive queue.
struct NicSteering {
  RssTable table;                         // empty if the NIC has none
  std::optional<SettingId> slots;         // that table, if it can be written without closing the NIC
  std::set<SettingId> rules;              // one for each NVMe-TCP socket that the NIC would take a rule for
  std::size_t free_rules = 0;             // how many more it has room for
  std::set<std::string> under_wide_rule;  // the flows that somebody's rule matches, along with others
  bool has_arfs = false;                  // with RFS on, the NIC itself would follow every flow
  std::string answer;                     // what ethtool said, to tell when it changes; empty if it did not answer
};

// An interface with none below it.
struct Nic {
  std::string name;
  std::uint64_t incarnation = 0;  // the inode of its directory, which a rename keeps; 0 if unknown
  std::string pci_address;        // empty if it is not a PCI device
  std::string state;              // "up", "down", ...; empty if the files do not say
  std::optional<int> reported_node;
  std::optional<NodeId> irq_node;  // what /proc/irq says of its movable vectors: a hint only
  bool is_loopback = false;
  std::vector<NicVector> vectors;
  std::vector<ReceiveQueue> receive_queues;
  std::map<unsigned, SettingId> xps;  // by transmit queue
  bool driver_sets_xps = false;       // so a map of transmit queues is no sign of anybody's tuning
  bool only_gro = false;              // its driver is known to hand every packet to napi_gro_receive
  unsigned index = 0;                 // the kernel's ifindex; 0 if unknown
  NicSteering steering;
};

// How a kernel shares a TCP controller's queues among the CPUs, and which CPU it gives each bound worker.
enum class QueueLayout {
  Interleaved,     // CPUs take the queues in turn, and the n-th queue's worker is on CPU n
  ByNode,          // a queue's CPUs are neighbours, but the n-th queue's worker is still on CPU n
  ByNodeAndLocal,  // a queue's CPUs are neighbours, and its worker is on one of them
};

// What connects this host's fabrics controllers, and so where their options are set.
enum class Connector { Unknown, DiscoveryConf, ConfigJson, Stas, Csi };

// The nvme_tcp module's workqueue, which all TCP controllers share.
struct TcpWorkers {
  bool unbound = false;
  bool can_be_unbound = false;  // the module has the wq_unbound parameter
  QueueLayout layout{};
  Connector connector{};
  std::optional<SettingId> cpus, scope, strict;
  std::optional<CpuSet> host_limit;  // the mask of all unbound work
  std::optional<SettingId> cpu_affinity_list;
};

struct Irqbalance {
  bool running = false;
  std::optional<SettingId> bans;  // none if it has no socket, or does not answer us
  int pid = 0;
  bool unresponsive = false;  // it has a socket but is not listening just now, as for one interval after each rescan
  CpuSet banned_cpus;
};

// The machine at one moment, as plain data.
struct Snapshot {
  Processors processors;
  PciTree pci;
  std::vector<Controller> controllers;  // nvme2 before nvme10; unbound functions last
  std::map<std::string, Nic> nics;      // those that carry NVMe-TCP, or that we were asked to read
  TcpWorkers tcp_workers;
  std::optional<SettingId> rfs_table;
  bool forced_irq_threads = false;  // threadirqs or PREEMPT_RT, where rq_affinity does nothing
  bool fixed_irq_threads = false;   // the kernel refuses to move IRQ threads, as it does from 6.19
  // Before 6.5, a queue with one CPU ends its requests wherever its handler runs, whatever rq_affinity says.
  bool lone_cpu_queues_end_inline = false;
  bool has_queue_depth_iopolicy = false;
  bool could_load_module = false;  // our kernel module is not loaded, and this kernel is new enough for it
  Volumes volumes;
  Applications applications;
  Irqbalance irqbalance;
  Settings settings;
  // A setting that is not in `settings` has gone, unless one of these three says that it may only be out of sight.
  std::map<SettingId, std::string> unread;  // with the file whose read failed; empty if it was not tried
  std::set<Owner> partly_read;              // a read failed on the way to some setting of such an owner
  bool in_other_network_namespace = false;  // so the interfaces that we see need not be the host's
  std::vector<Error> warnings;              // at most one for each device

  // Null for a setting of a NIC or of the host, and if its controller has gone.
  [[nodiscard]] const Controller* controller_of(const SettingId& id) const {
    const auto found = std::ranges::find(controllers, id.device, &Controller::key);
    return found == controllers.end() ? nullptr : &*found;
  }
};

// Those of controllers and of NICs. One that queues share comes once for each of them.
void for_each_vector(std::convertible_to<Snapshot> auto& snapshot, const auto& visit) {
  for (auto& controller : snapshot.controllers) {
    for (auto& queue : controller.queues) {
      if (queue.vector) visit(*queue.vector);
    }
  }
  for (auto& [name, nic] : snapshot.nics) {
    for (auto& entry : nic.vectors) visit(entry.vector);
  }
}

}  // namespace nvmebalance
