#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/cpu_set.hpp"
#include "base/ids.hpp"
#include "model/kind.hpp"

namespace nvmebalance {

// Names a setting in a way that outlives IRQ numbers, process ids and disk names.
struct SettingId {
  SettingKind kind{};
  std::string device;
  std::string item;

  auto operator<=>(const SettingId&) const = default;
};

// SettingId::item of a queue's setting: "q2".
[[nodiscard]] std::string queue_item(QueueId queue);

// For messages: "rps of eth0 rx-0".
[[nodiscard]] std::string label_of(const SettingId& id);

// Whether the second is what Kind::needs names for the first.
[[nodiscard]] bool needs(const SettingId& dependent, const SettingId& prerequisite);

struct Setting {
  std::optional<std::string> path;  // as on the live host; none if the setting is not a file
  // In one spelling, so that equal values are equal strings: a kernel-style list for sets of CPUs or IRQs (also
  // where the file holds a mask), else the word that would be written ("default" for "default (cache)").
  std::string value;
  // Changes when the kernel makes the thing anew, which wipes its value: the inode of /sys/kernel/irq/N or of the
  // file, or the id of the thread or of irqbalance. 0 if unknown.
  std::uint64_t incarnation = 0;

  std::optional<IrqId> irq;  // vectors and IRQ threads
  std::string owner;  // with `irq`: the handler that must still own it when we write, "nvme0q1". Or a unit or NIC.
  std::optional<int> thread;  // IRQ threads

  // Set if the device's driver writes a value of its own whenever it reopens the device: that value, or else empty.
  std::optional<std::string> driver_value;
  bool restarts_queue = false;  // a write stops the device's queue for a moment

  std::set<SettingId> dependents;  // those that are switched on and rely on this value, whoever set them

  // `value` as a set; empty if it is not one.
  [[nodiscard]] CpuSet cpus() const;
};

using Settings = std::map<SettingId, Setting>;

// Whether `value` is spelt as Setting::value of that kind would be.
[[nodiscard]] bool is_value_of(SettingKind kind, const std::string& value);

// Between a file's text and Setting::value. Give Setting::path too: a tree without `smp_affinity_list` has the
// same kind of setting in `smp_affinity`, which holds a mask.
[[nodiscard]] Result<std::string> value_from_file(SettingKind kind, std::string_view text, std::string_view path = {});
[[nodiscard]] std::string value_to_file(SettingKind kind, std::string_view value, std::string_view path = {});

}  // namespace nvmebalance
