// Histograms of the latency of chosen disks, for `trial`. The daemon never loads this.

#include "latency.bpf.h"

#include "kernel_types.bpf.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
  __uint(type, BPF_MAP_TYPE_HASH);
  __uint(max_entries, NB_MAX_DISKS);
  __type(key, struct disk_id);
  __type(value, __u8);
} nb_disks SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct histograms);
} nb_histograms SEC(".maps");

static __always_inline void clear_after_name(struct disk_id* id) {
  char* text = (char*)id->words;
#pragma unroll
  for (unsigned i = 1; i < sizeof *id; ++i) {
    if (text[i - 1] == 0) text[i] = 0;
  }
}

// Times a request from the same start as the block layer's own statistics do.
SEC("tp_btf/block_rq_complete")
int BPF_PROG(nb_latency, struct request* request) {
  enum { OPERATION_MASK = 0xff, READ = 0, WRITE = 1 };
  const struct gendisk* disk = disk_of_request(request);
  const __u32 operation = request->cmd_flags & OPERATION_MASK;
  struct disk_id id;
  if (operation > WRITE || !identify(disk, &id)) return 0;
  // Only a request that the statistics count has a partition. In any other, the start can be an earlier request's.
  if (!request->part) return 0;
  clear_after_name(&id);
  if (!bpf_map_lookup_elem(&nb_disks, &id)) return 0;

  const __u32 only = 0;
  struct histograms* counts = bpf_map_lookup_elem(&nb_histograms, &only);
  __u64 bucket = latency_bucket(bpf_ktime_get_ns() - request->start_time_ns);
  barrier_var(bucket);  // so that the verifier sees the bound
  if (counts && bucket < NB_BUCKETS) ++(operation == READ ? counts->reads : counts->writes)[bucket];
  return 0;
}
