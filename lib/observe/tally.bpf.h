// What the BPF programs and their reader share.
#pragma once

#include <linux/types.h>

enum { NB_MAX_TALLIES = 32768, NB_MAX_SOCKETS = 8192, NB_MAX_THREADS = 8192 };

struct queue_key {
  __u32 device;          // major << 20 | minor
  __u16 hardware_queue;  // the qid less one
  __u16 cpu;
};

struct thread_key {
  __u32 device;
  __u32 cpu;
  char name[24];  // of the process, the kernel thread, or the workqueue that it works for
  __u32 is_process;
};

struct tally {
  __u32 submitted, handled, received;
  // A hash entry is then two cache lines: one that lookups read, and one that a single CPU writes.
  __u32 padding[11];
};
