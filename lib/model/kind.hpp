#pragma once

#include <optional>
#include <string_view>

namespace nvmebalance {

// Everything that can be changed. Each comment gives a SettingId's device and item.
enum class SettingKind {
  IrqbalanceBan,    // "irqbalance", "": its whole list of banned IRQs
  IrqAffinity,      // the controller's PCI address, "q<qid>"
  ThreadAffinity,   // the controller's PCI address, "q<qid>": that vector's IRQ thread
  RqAffinity,       // the controller's key, "n<namespace number>"
  WorkqueueScope,   // "nvme_tcp_wq", ""
  WorkqueueStrict,  // "nvme_tcp_wq", ""
  WorkqueueCpus,    // "nvme_tcp_wq", ""
  IoCpu,            // the controller's key, "q<qid>"
  CpuAffinityList,  // "nvme_tcp", ""
  NicIrqAffinity,   // the interface, the vector's handler name
  RfsTable,         // "net.core", ""
  RfsFlows,         // the interface, "rx-<n>"
  Rps,              // the interface, "rx-<n>"
  Xps,              // the interface, "tx-<n>"
  ManagedIrqCpu,    // the controller's PCI address, "q<qid>": the CPU of its mask on which a managed vector fires
  WorkerCpu,        // the controller's key, "q<qid>": the CPU of a bound nvme_tcp worker
  NtupleRule,       // the interface, a flow_name: the receive queue of the rule for that flow; empty without a rule
  RssSlot,          // the interface, "": the slots of its RSS table, which is written as a whole
  UnitCpus,         // the systemd unit, "": its AllowedCPUs=
};

// A way to change the machine. Each has a driver in lib/levers.
enum class Lever { File, Irq, Thread, Irqbalance, Module, Ethtool, Unit };

// How the kernel spells a value.
enum class Spelling { IrqList, CpuList, CpuMask, Number, Word, CpuOrUnbound, NumberOrNone, RssTable };

// What SettingId::device names.
enum class Owner { Controller, Nic, Host, Unit };

enum class Undo {
  Restore,     // write the original again
  Reset,       // the same, even if it reads as the original: the kernel remembers that it was set
  SharedList,  // take our members out of a list that others add to as well
  Never,       // the original can be written again, but the kernel does not take the choice back
};

// What a set of CPUs must hold to be written. A new one names online CPUs only.
enum class CpuRule { None, MayBeEmpty, AtLeastOne, ExactlyOne };

// What happens to our value when a CPU goes offline or comes back.
enum class OnHotplug {
  Stays,
  DriverRewrites,  // some NIC drivers lay out all their queues afresh
  Lapses,          // it reads as before, but has no effect until it is handed back and written again
};

// All that the writer, the journal and the reports know about a kind of setting.
struct Kind {
  std::string_view name;  // in JSON, logs and the journal
  Lever lever{};
  Spelling spelling{};
  Owner owner{};
  unsigned phase = 0;      // written in ascending order, and handed back in descending order
  bool may_block = false;  // a read or a write can wait for I/O in flight, a big kernel lock, or another process
  Undo undo = Undo::Restore;
  CpuRule cpus = CpuRule::None;
  bool is_trimmed = false;  // the kernel silently drops the CPUs that it will not use
  OnHotplug on_hotplug = OnHotplug::Stays;
  std::optional<SettingKind> needs{};  // written only after that kind, on the same device or the host, has been
};

[[nodiscard]] Kind kind_of(SettingKind kind);
[[nodiscard]] inline std::string_view name_of(SettingKind kind) { return kind_of(kind).name; }
[[nodiscard]] std::optional<SettingKind> setting_kind_named(std::string_view name);

// Whether it says where an interrupt is handled: the CPUs of a vector or of its thread.
[[nodiscard]] inline bool is_interrupt_affinity(SettingKind kind) {
  const Lever lever = kind_of(kind).lever;
  return lever == Lever::Irq || lever == Lever::Thread || kind == SettingKind::ManagedIrqCpu;
}

}  // namespace nvmebalance
