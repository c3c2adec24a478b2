#include "observe/cpu_load.hpp"

#include <algorithm>

#include "observe/meter.hpp"

namespace nvmebalance {

std::map<CpuId, CpuLoad::Ticks> CpuLoad::read_ticks() const {
  enum Field { User, Nice, System, Idle, IoWait, Irq, SoftIrq, Steal, Count };
  const std::string stat = root_->read("/proc/stat").value_or("");
  std::map<CpuId, Ticks> ticks;
  for (const auto line : split(stat, "\n")) {
    const auto label = line.substr(0, line.find(' '));
    const auto cpu = number_after(label, "cpu");
    if (!cpu || CpuId{*cpu} > highest_cpu) continue;
    auto fields = leading_numbers(line.substr(label.size()));
    fields.resize(Count);
    ticks[CpuId{*cpu}] = {.tasks = fields[User] + fields[Nice] + fields[System] + fields[Steal],
                          .interrupts = fields[Irq] + fields[SoftIrq],
                          .idle = fields[Idle] + fields[IoWait]};
  }
  return ticks;
}

void CpuLoad::sample(Activity& activity) {
  const auto earlier = std::exchange(ticks_, read_ticks());
  for (const auto& [cpu, ticks] : ticks_) {
    const auto before = earlier.find(cpu);
    if (before == earlier.end()) continue;
    const double tasks = std::max(ticks.tasks - before->second.tasks, 0.0);
    const double interrupts = std::max(ticks.interrupts - before->second.interrupts, 0.0);
    const double idle = std::max(ticks.idle - before->second.idle, 0.0);  // iowait can run backwards
    const double all = tasks + interrupts + idle;
    if (all <= 0) continue;
    activity.cpu_busy[cpu] = (tasks + interrupts) / all;
    activity.cpu_interrupts[cpu] = interrupts / all;
  }
}

}  // namespace nvmebalance
