// Histograms of the latency of chosen disks, for `trial`. The daemon never loads this.

// clang-format off
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>
#include "kernel_types.bpf.h"
#include "latency.bpf.h"
// clang-format on

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, NB_MAX_DISKS);
  __type(key, __u32);
  __type(value, __u8);
} nb_disks SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct histograms);
} nb_histograms SEC(".maps");

// From the same start as the block layer's own statistics.
SEC("tp_btf/block_rq_complete")
int BPF_PROG(nb_latency, struct request* request) {
  enum { OPERATION_MASK = 0xff, READ = 0, WRITE = 1 };
  const struct gendisk* disk = request->q->disk;
  const __u32 operation = request->cmd_flags & OPERATION_MASK;
  if (!is_nvme(disk) || operation > WRITE || request->start_time_ns == 0) return 0;
  const __u32 device = device_of(disk);
  if (!bpf_map_lookup_elem(&nb_disks, &device)) return 0;

  const __u32 only = 0;
  struct histograms* counts = bpf_map_lookup_elem(&nb_histograms, &only);
  __u64 bucket = latency_bucket(bpf_ktime_get_ns() - request->start_time_ns);
  barrier_var(bucket);  // so that the verifier sees the bound
  if (counts && bucket < NB_BUCKETS) ++(operation == READ ? counts->reads : counts->writes)[bucket];
  return 0;
}
