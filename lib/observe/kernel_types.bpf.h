// The few members of kernel structures that the programs read. libbpf finds their offsets when it loads them, and
// ignores a suffix such as "___old", which lets a structure be declared once for each layout that it has had.
// Every type must be in the kernel proper on all kernels: searching a module's types needs CAP_SYS_ADMIN.
#pragma once

// clang-format off
#include <linux/bpf.h>
#include <stdbool.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_endian.h>
#include <bpf/bpf_tracing.h>
// clang-format on

#include "disk_id.bpf.h"

#define PF_WQ_WORKER 0x00000020
#define PF_KTHREAD 0x00200000

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct gendisk {
  char disk_name[32];
};

struct block_device {
  struct gendisk* bd_disk;
};

struct kernfs_node {
  __u64 id;
};

struct cgroup {
  struct kernfs_node* kn;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
};

struct blkcg {
  struct cgroup_subsys_state css;
};

struct blkcg_gq {
  struct blkcg* blkcg;
};

struct bio {
  struct block_device* bi_bdev;
  struct blkcg_gq* bi_blkg;
};

struct bio___old {  // before Linux 5.12
  struct gendisk* bi_disk;
};

struct request_queue {
  struct gendisk* disk;
};

struct blk_mq_ctx {
  unsigned int cpu;
};

struct blk_mq_hw_ctx {
  void* driver_data;
  unsigned int queue_num;
};

struct request {
  struct request_queue* q;
  struct blk_mq_ctx* mq_ctx;
  struct blk_mq_hw_ctx* mq_hctx;
  unsigned int cmd_flags;
  void* part;
  __u64 start_time_ns;
};

struct request___old {  // before Linux 5.17
  struct gendisk* rq_disk;
};

struct sock {
  void* sk_user_data;
};

struct tcp_sock {
  __u32 copied_seq;
};

struct net_device {
  int ifindex;
};

struct sk_buff {
  struct net_device* dev;
  char cb[48];
  unsigned int len;
  unsigned int data_len;
  __u16 queue_mapping;
  __u32 hash;
  __u16 protocol;
  __u16 network_header;
  unsigned char* head;
  unsigned char* data;
};

struct workqueue_struct {
  char name[24];
};

struct pool_workqueue {
  struct workqueue_struct* wq;
};

struct worker {
  struct pool_workqueue* current_pwq;
};

struct kthread {
  void* data;
};

struct task_struct {
  unsigned int flags;
  void* worker_private;
  int* set_child_tid;
  struct task_struct* group_leader;
  char comm[16];
};

#pragma clang attribute pop

// Until Linux 5.11 these tracepoints had the queue as their first argument. Some 5.10 releases have half of that
// change, so each tracepoint is asked for its own signature.
typedef void (*btf_trace_block_rq_issue___old)(void*, struct request_queue*, struct request*);
typedef void (*btf_trace_block_getrq___old)(void*, struct request_queue*, struct bio*, int);

// The verifier takes only a constant offset into the arguments, so the two loads must not be merged into one.
static __always_inline void* argument_after_queue(const __u64* arguments, bool has_queue) {
  if (!has_queue) return (void*)arguments[0];
  __u64 second = arguments[1];
  barrier_var(second);
  return (void*)second;
}

static __always_inline const struct gendisk* disk_of_request(const struct request* request) {
  const struct request___old* old = (const void*)request;
  return bpf_core_field_exists(old->rq_disk) ? old->rq_disk : request->q->disk;
}

static __always_inline const struct gendisk* disk_of_bio(const struct bio* bio) {
  const struct bio___old* old = (const void*)bio;
  return bpf_core_field_exists(old->bi_disk) ? old->bi_disk : bio->bi_bdev->bd_disk;
}

// The control group that the I/O is charged to. For writeback, that is the one which dirtied the pages.
static __always_inline __u64 owner_of_bio(const struct bio* bio) {
  return bpf_core_field_exists(bio->bi_blkg) ? BPF_CORE_READ(bio, bi_blkg, blkcg, css.cgroup, kn, id) : 0;
}

static __always_inline const struct kthread* kthread_of(const struct task_struct* task) {
  if (bpf_core_field_exists(task->worker_private)) return BPF_CORE_READ(task, worker_private);
  return (const void*)BPF_CORE_READ(task, set_child_tid);  // before Linux 5.17
}

// Returns false unless it is an NVMe disk. Plain loads cost less than a helper, and work under lockdown too.
static __always_inline bool identify(const struct gendisk* disk, struct disk_id* id) {
  if (!disk) return false;
  const __u32* words = (const void*)disk->disk_name;
  const union {
    char text[4];
    __u32 word;
  } prefix = {{'n', 'v', 'm', 'e'}};
  if (words[0] != prefix.word) return false;
#pragma unroll
  for (unsigned i = 0; i < NB_DISK_ID_WORDS; ++i) id->words[i] = words[i + 1];
  return true;
}
