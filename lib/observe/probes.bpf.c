// Counts where NVMe requests are made and where they finish. The reader empties every map at each sample, so the
// maps hold only what is busy. Each counter is keyed by a CPU, so no two CPUs contend for one.

// clang-format off
#include <linux/bpf.h>
#include <stdbool.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_tracing.h>
// clang-format on

#include "kernel_types.bpf.h"
#include "tally.bpf.h"

// The kernel lets only programs with a GPL-compatible licence read its structures.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

#define HASH_MAP(name, key_type, value_type, capacity) \
  struct {                                             \
    __uint(type, BPF_MAP_TYPE_HASH);                   \
    __uint(map_flags, BPF_F_NO_PREALLOC);              \
    __uint(max_entries, capacity);                     \
    __type(key, key_type);                             \
    __type(value, value_type);                         \
  } name SEC(".maps")

HASH_MAP(nb_queues, struct queue_key, struct tally, NB_MAX_TALLIES);
HASH_MAP(nb_threads, struct thread_key, struct tally, NB_MAX_THREADS);
// By the driver's own queue, which nvme-tcp hangs on both the hardware queue and its socket.
HASH_MAP(nb_sockets, __u64, struct queue_key, NB_MAX_SOCKETS);

__u32 counting_submitters = 0, counting_all = 0, following_sockets = 0;

// Null if the map is full.
static __always_inline struct tally* tally_at(void* map, const void* key) {
  struct tally* tally = bpf_map_lookup_elem(map, key);
  if (tally) return tally;
  const struct tally zero = {};
  bpf_map_update_elem(map, key, &zero, BPF_NOEXIST);
  return bpf_map_lookup_elem(map, key);
}

// Every request passes here, passthrough too, and on the path disk alone: a multipath head makes none.
// Another CPU may issue it, but its software queue tells which one made it.
SEC("tp_btf/block_rq_issue")
int BPF_PROG(nb_submitted, struct request* request) {
  if (!counting_submitters) return 0;
  const struct gendisk* disk = request->q->disk;
  if (!is_nvme(disk)) return 0;
  const struct queue_key key = {device_of(disk), request->mq_hctx->queue_num, request->mq_ctx->cpu};
  struct tally* tally = tally_at(&nb_queues, &key);
  if (!tally) return 0;
  if (tally->submitted == 0 && following_sockets) {
    const __u64 driver_queue = (__u64)request->mq_hctx->driver_data;
    bpf_map_update_elem(&nb_sockets, &driver_queue, &key, BPF_ANY);
  }
  __sync_fetch_and_add(&tally->submitted, 1);
  return 0;
}

// The driver calls this from its interrupt handler or TCP worker, before any hand-over to the submitter's CPU.
SEC("fentry/blk_mq_complete_request_remote")
int BPF_PROG(nb_handled, struct request* request) {
  if (!counting_all) return 0;
  const struct gendisk* disk = request->q->disk;
  if (!is_nvme(disk)) return 0;
  const struct queue_key key = {device_of(disk), request->mq_hctx->queue_num, bpf_get_smp_processor_id()};
  struct tally* tally = tally_at(&nb_queues, &key);
  if (tally) __sync_fetch_and_add(&tally->handled, 1);
  return 0;
}

static __always_inline bool carries_data(const struct sk_buff* segment) {
  enum { DATA_OFFSET_BYTE = 12 };  // of the TCP header: its upper half is the header's length in words
  __u8 byte = 0;
  bpf_probe_read_kernel(&byte, 1, BPF_CORE_READ(segment, data) + DATA_OFFSET_BYTE);
  return segment->len > (byte >> 4) * 4U;
}

SEC("tp_btf/tcp_probe")
int BPF_PROG(nb_received, struct sock* socket, struct sk_buff* segment) {
  if (!following_sockets) return 0;
  const __u64 driver_queue = (__u64)socket->sk_user_data;
  if (!driver_queue) return 0;
  const struct queue_key* queue = bpf_map_lookup_elem(&nb_sockets, &driver_queue);
  if (!queue || !carries_data(segment)) return 0;
  const struct queue_key key = {queue->device, queue->hardware_queue, bpf_get_smp_processor_id()};
  struct tally* tally = tally_at(&nb_queues, &key);
  if (tally) __sync_fetch_and_add(&tally->received, 1);
  return 0;
}

// Unlike the issue of a request, this always runs in the task that wants the I/O.
SEC("tp_btf/block_getrq")
int BPF_PROG(nb_thread, struct bio* bio) {
  if (!counting_all) return 0;
  const struct gendisk* disk = bio->bi_bdev->bd_disk;
  if (!is_nvme(disk)) return 0;

  const struct task_struct* task = bpf_get_current_task_btf();
  struct thread_key key = {device_of(disk), bpf_get_smp_processor_id(), .is_process = !(task->flags & PF_KTHREAD)};
  if (task->flags & PF_WQ_WORKER && bpf_core_field_exists(task->worker_private)) {
    const struct kthread* thread = task->worker_private;
    const struct worker* worker = BPF_CORE_READ(thread, data);
    BPF_CORE_READ_STR_INTO(&key.name, worker, current_pwq, wq, name);
  } else {
    BPF_CORE_READ_STR_INTO(&key.name, task, group_leader, comm);
  }
  struct tally* tally = tally_at(&nb_threads, &key);
  if (tally) __sync_fetch_and_add(&tally->submitted, 1);
  return 0;
}
