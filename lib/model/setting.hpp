#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/cpu_set.hpp"
#include "base/ids.hpp"

namespace nvmebalance {

// Everything that can be changed, in the order of writing. Each comment gives a SettingId's device and item.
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
};

[[nodiscard]] constexpr bool is_vector(SettingKind kind) {
  return kind == SettingKind::IrqAffinity || kind == SettingKind::NicIrqAffinity;
}
// Whether it says where an interrupt is handled: the mask of a vector or of its thread.
[[nodiscard]] constexpr bool is_interrupt_affinity(SettingKind kind) {
  return is_vector(kind) || kind == SettingKind::ThreadAffinity;
}
[[nodiscard]] constexpr bool belongs_to_a_nic(SettingKind kind) {
  return kind == SettingKind::NicIrqAffinity || kind == SettingKind::RfsFlows || kind == SettingKind::Rps ||
         kind == SettingKind::Xps;
}

// The name in JSON, logs and the journal: "irq-affinity".
[[nodiscard]] std::string_view name_of(SettingKind kind);
[[nodiscard]] std::optional<SettingKind> setting_kind_named(std::string_view name);

// Names a setting in a way that outlives IRQ numbers, process ids and disk names.
struct SettingId {
  SettingKind kind{};
  std::string device;
  std::string item;

  auto operator<=>(const SettingId&) const = default;
};

struct Setting {
  std::optional<std::string> path;  // as on the live host; none if the setting is not a file
  // In one spelling, so that equal values are equal strings: a kernel-style list for sets of CPUs or IRQs (also
  // where the file holds a mask), else the word that would be written ("default" for "default (cache)").
  std::string value;
  // Changes when the kernel makes the thing anew, which wipes its value: the inode of /sys/kernel/irq/N or of the
  // file, or the id of the thread or of irqbalance. 0 if unknown.
  std::uint64_t incarnation = 0;

  std::optional<IrqId> irq;   // vectors and IRQ threads
  std::string owner;          // with `irq`: the handler that must still own it when we write, "nvme0q1"
  std::optional<int> thread;  // IRQ threads

  // `value` as a set; empty if it is not one.
  [[nodiscard]] CpuSet cpus() const;
};

using Settings = std::map<SettingId, Setting>;

// Between a file's text and Setting::value. Give Setting::path too: a tree without `smp_affinity_list` has the
// same kind of setting in `smp_affinity`, which holds a mask.
[[nodiscard]] Result<std::string> value_from_file(SettingKind kind, std::string_view text, std::string_view path = {});
[[nodiscard]] std::string value_to_file(SettingKind kind, std::string_view value, std::string_view path = {});

}  // namespace nvmebalance
