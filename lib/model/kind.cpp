#include "model/kind.hpp"

namespace nvmebalance {

// A switch, so that the compiler names a kind that has no row.
Kind kind_of(SettingKind kind) {
  using enum SettingKind;
  // clang-format off
  switch (kind) {
    case IrqbalanceBan:
      return {.name = "irqbalance-ban", .lever = Lever::Irqbalance, .spelling = Spelling::IrqList, .owner = Owner::Host,
              .phase = 0, .may_block = true, .undo = Undo::SharedList};
    case IrqAffinity:
      return {.name = "irq-affinity", .lever = Lever::Irq, .spelling = Spelling::CpuList, .owner = Owner::Controller,
              .phase = 1, .cpus = CpuRule::AtLeastOne};
    case ThreadAffinity:
      return {.name = "thread-affinity", .lever = Lever::Thread, .spelling = Spelling::CpuList, .owner = Owner::Controller,
              .phase = 2, .cpus = CpuRule::AtLeastOne, .is_trimmed = true};
    case RqAffinity:
      return {.name = "rq-affinity", .lever = Lever::File, .spelling = Spelling::Number, .owner = Owner::Controller,
              .phase = 3, .may_block = true};
    case WorkqueueScope:
      return {.name = "workqueue-scope", .lever = Lever::File, .spelling = Spelling::Word, .owner = Owner::Host,
              .phase = 4, .may_block = true, .on_hotplug = OnHotplug::Lapses};
    case WorkqueueStrict:
      return {.name = "workqueue-strict", .lever = Lever::File, .spelling = Spelling::Number, .owner = Owner::Host,
              .phase = 5, .may_block = true, .on_hotplug = OnHotplug::Lapses, .needs = WorkqueueScope};
    case WorkqueueCpus:
      return {.name = "workqueue-cpumask", .lever = Lever::File, .spelling = Spelling::CpuMask, .owner = Owner::Host,
              .phase = 6, .may_block = true, .cpus = CpuRule::AtLeastOne, .is_trimmed = true,
              .on_hotplug = OnHotplug::Lapses};
    case IoCpu:
      return {.name = "io-cpu", .lever = Lever::File, .spelling = Spelling::CpuOrUnbound, .owner = Owner::Controller,
              .phase = 6, .may_block = true, .undo = Undo::Never};
    case CpuAffinityList:
      return {.name = "cpu-affinity-list", .lever = Lever::File, .spelling = Spelling::CpuList, .owner = Owner::Host,
              .phase = 6, .may_block = true};
    case NicIrqAffinity:
      return {.name = "nic-irq-affinity", .lever = Lever::Irq, .spelling = Spelling::CpuList, .owner = Owner::Nic,
              .phase = 7, .cpus = CpuRule::AtLeastOne, .on_hotplug = OnHotplug::DriverRewrites};
    case RfsTable:
      return {.name = "rfs-table", .lever = Lever::File, .spelling = Spelling::Number, .owner = Owner::Host,
              .phase = 8, .may_block = true};
    case RfsFlows:
      return {.name = "rfs-flows", .lever = Lever::File, .spelling = Spelling::Number, .owner = Owner::Nic,
              .phase = 9, .may_block = true, .needs = RfsTable};
    case Rps:
      return {.name = "rps", .lever = Lever::File, .spelling = Spelling::CpuMask, .owner = Owner::Nic,
              .phase = 9, .may_block = true, .cpus = CpuRule::MayBeEmpty, .is_trimmed = true};
    case Xps:
      return {.name = "xps", .lever = Lever::File, .spelling = Spelling::CpuMask, .owner = Owner::Nic,
              .phase = 9, .may_block = true, .cpus = CpuRule::MayBeEmpty, .is_trimmed = true,
              .on_hotplug = OnHotplug::DriverRewrites, .needs = NicIrqAffinity};
    case ManagedIrqCpu:
      return {.name = "managed-irq-cpu", .lever = Lever::Module, .spelling = Spelling::Number, .owner = Owner::Controller,
              .phase = 1, .may_block = true, .cpus = CpuRule::ExactlyOne};
    case WorkerCpu:
      return {.name = "worker-cpu", .lever = Lever::Module, .spelling = Spelling::Number, .owner = Owner::Controller,
              .phase = 6, .may_block = true, .cpus = CpuRule::ExactlyOne};
    case NtupleRule:
      return {.name = "ntuple-rule", .lever = Lever::Ethtool, .spelling = Spelling::NumberOrNone, .owner = Owner::Nic,
              .phase = 8, .may_block = true, .needs = NicIrqAffinity};
    case RssSlot:
      return {.name = "rss-slot", .lever = Lever::Ethtool, .spelling = Spelling::RssTable, .owner = Owner::Nic,
              .phase = 8, .may_block = true, .undo = Undo::Reset, .needs = NicIrqAffinity};
    case UnitCpus:
      return {.name = "unit-cpus", .lever = Lever::Unit, .spelling = Spelling::CpuList, .owner = Owner::Unit,
              .phase = 20, .may_block = true, .cpus = CpuRule::MayBeEmpty};
  }
  // clang-format on
  return {};
}

std::optional<SettingKind> setting_kind_named(std::string_view name) {
  for (int index = 0; !name_of(SettingKind{index}).empty(); ++index) {
    if (name_of(SettingKind{index}) == name) return SettingKind{index};
  }
  return std::nullopt;
}

}  // namespace nvmebalance
