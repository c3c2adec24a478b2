#include "observe/latencies.hpp"

#include <bpf/libbpf.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "latency.skel.h"
#include "observe/disk_id.hpp"
#include "observe/obstacles.hpp"

namespace nvmebalance {
namespace {

// The time at which a bucket starts. A fraction gives a time inside the bucket.
double seconds_at(double bucket) {
  const double octaves = std::ldexp(bucket, -NB_STEP_BITS);
  const double whole = std::floor(octaves);
  return std::ldexp(1 + octaves - whole, NB_FIRST_OCTAVE + static_cast<int>(whole)) / 1e9;
}

}  // namespace

std::optional<double> percentile_99(std::span<const __u32, NB_BUCKETS> counts) {
  const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
  if (all < 100) return std::nullopt;
  double left = 0.99 * all;
  std::size_t bucket = 0;
  while (left > counts[bucket]) left -= counts[bucket++];
  return seconds_at(static_cast<double>(bucket) + left / counts[bucket]);
}

void Latencies::destroy(latency_bpf* skeleton) { latency_bpf__destroy(skeleton); }

Result<Latencies> Latencies::watch(const Root& root, const std::set<std::string>& disks) {
  libbpf_set_print(nullptr);
  Skeleton skeleton{latency_bpf__open_and_load()};
  if (!skeleton) return tl::unexpected(explain_bpf_failure(root, errno));
  for (const std::string& name : disks) {
    const disk_id disk = disk_id_of(name);
    const __u8 chosen = 1;
    const int result = bpf_map__update_elem(skeleton->maps.nb_disks, &disk, sizeof disk, &chosen, sizeof chosen, 0);
    if (result < 0) return system_failure("BPF", -result);
  }
  if (const int result = latency_bpf__attach(skeleton.get()); result < 0) return system_failure("BPF", -result);
  return Latencies{std::move(skeleton)};
}

histograms Latencies::sample() {
  std::vector<histograms> by_cpu(std::max(libbpf_num_possible_cpus(), 1));
  const __u32 only = 0;
  if (bpf_map__lookup_elem(skeleton_->maps.nb_histograms, &only, sizeof only, by_cpu.data(),
                           by_cpu.size() * sizeof(histograms), 0) != 0) {
    return {};
  }

  // The counters are unsigned, so one that wraps still gives the right difference.
  const histograms before = std::exchange(totals_, {});
  histograms since{};
  for (std::size_t bucket = 0; bucket < NB_BUCKETS; ++bucket) {
    for (const histograms& cpu : by_cpu) {
      totals_.reads[bucket] += cpu.reads[bucket];
      totals_.writes[bucket] += cpu.writes[bucket];
    }
    since.reads[bucket] = totals_.reads[bucket] - before.reads[bucket];
    since.writes[bucket] = totals_.writes[bucket] - before.writes[bucket];
  }
  return since;
}

}  // namespace nvmebalance
