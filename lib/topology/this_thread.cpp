#include "topology/this_thread.hpp"

#include <numa.h>
#include <numaif.h>

#include <cerrno>

#include "base/handle.hpp"

namespace nvmebalance::this_thread {
namespace {

using Bitmask = Handle<bitmask, numa_bitmask_free>;

}  // namespace

Result<CpuSet> allowed_cpus() {
  const Bitmask mask{numa_bitmask_alloc(number(highest_cpu) + 1)};
  if (numa_sched_getaffinity(0, mask.get()) < 0) return system_failure("sched_getaffinity", errno);
  CpuSet cpus;
  for (unsigned cpu = 0; cpu <= number(highest_cpu); ++cpu) {
    if (numa_bitmask_isbitset(mask.get(), cpu) != 0) cpus.insert(CpuId{cpu});
  }
  return cpus;
}

Result<void> run_on(const CpuSet& cpus) {
  const Bitmask mask{numa_bitmask_alloc(number(highest_cpu) + 1)};
  for (const CpuId cpu : cpus) numa_bitmask_setbit(mask.get(), number(cpu));
  if (numa_sched_setaffinity(0, mask.get()) < 0) return system_failure("sched_setaffinity", errno);
  return {};
}

// Not numa_set_preferred, which prints its errors instead of returning them.
Result<void> prefer_memory(NodeId node) {
  const Bitmask mask{numa_bitmask_alloc(number(node) + 1)};
  numa_bitmask_setbit(mask.get(), number(node));
  if (::set_mempolicy(MPOL_PREFERRED, mask->maskp, mask->size + 1) < 0) return system_failure("set_mempolicy", errno);
  return {};
}

}  // namespace nvmebalance::this_thread
