// The few members of kernel structures that the programs read. libbpf finds their offsets when it loads them.
// All are in the kernel proper: a module's types would need CAP_SYS_ADMIN, and its tracepoints would pin it.
#pragma once

#include <linux/types.h>
#include <stdbool.h>

#define PF_WQ_WORKER 0x00000020
#define PF_KTHREAD 0x00200000
#define MINORBITS 20

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct gendisk {
  int major;
  int first_minor;
  char disk_name[32];
};

struct block_device {
  struct gendisk* bd_disk;
};

struct bio {
  struct block_device* bi_bdev;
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
  __u64 start_time_ns;
};

struct sock {
  void* sk_user_data;
};

struct sk_buff {
  unsigned int len;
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
  struct task_struct* group_leader;
  char comm[16];
};

#pragma clang attribute pop

static inline __attribute__((always_inline)) bool is_nvme(const struct gendisk* disk) {
  return disk && disk->disk_name[0] == 'n' && disk->disk_name[1] == 'v' && disk->disk_name[2] == 'm' &&
         disk->disk_name[3] == 'e';
}

static inline __attribute__((always_inline)) __u32 device_of(const struct gendisk* disk) {
  return (__u32)disk->major << MINORBITS | disk->first_minor;
}
