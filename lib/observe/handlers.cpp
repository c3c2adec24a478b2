#include "observe/handlers.hpp"

namespace nvmebalance {

CpuSet thread_cpus_of(const Vector& vector, const Snapshot& snapshot) {
  const auto thread = vector.thread ? snapshot.settings.find(*vector.thread) : snapshot.settings.end();
  return thread == snapshot.settings.end() ? CpuSet{} : thread->second.cpus();
}

CpuRates handler_rates(const CpuRates& interrupts, const CpuSet& thread_cpus) {
  CpuRates handled;
  for (const auto& [cpu, rate] : interrupts) {
    const CpuSet cpus = thread_cpus.empty() || thread_cpus.contains(cpu) ? CpuSet{cpu} : thread_cpus;
    for (const CpuId handler : cpus) handled[handler] += rate / static_cast<double>(cpus.size());
  }
  return handled;
}

}  // namespace nvmebalance
