// What the BPF programs and their reader share.
#pragma once

#include "disk_id.bpf.h"

enum { NB_MAX_TALLIES = 32768, NB_MAX_SOCKETS = 8192, NB_MAX_THREADS = 8192, NB_MAX_INTERRUPTS = 16384 };

// In each key, `sample` is the number of the sample that was being taken. It lets the reader tell what an earlier
// sample left behind, without emptying the maps a second time.
struct queue_key {
  struct disk_id disk;
  __u16 hardware_queue;  // the qid less one
  __u16 cpu;
  __u32 sample;
};

struct thread_key {
  struct disk_id disk;
  __u32 cpu;
  char name[24];  // of the process, the kernel thread, or the workqueue that it works for
  __u32 is_process;
  __u32 sample;
  __u64 cgroup;  // of a process, or that which a kernel thread works for
};

struct interrupt_key {
  __u32 irq;
  __u32 cpu;
  __u32 sample;
};

struct followed_socket {
  struct queue_key queue;
  __u32 read_up_to;      // the TCP sequence number that the worker's last read reached
  __u32 read_in_sample;  // the number of the sample in which that was
};

// A TCP connection as its incoming packets name it. An IPv6 address is folded into one word.
struct flow_key {
  __u32 source, destination;
  __u16 source_port, destination_port;  // in network order
};

struct arrival_key {
  struct flow_key flow;
  __u32 interface;
  __u32 hash;  // the hardware's, or 0
  __u16 receive_queue;
  __u16 cpu;
  __u32 sample;
};

struct tally {
  __u32 submitted;  // requests
  __u32 received;   // TCP segments with data, or packets from a NIC
  __u64 handled;    // interrupts, or the bytes that a TCP worker has read
  __u32 thread;     // the id of the last that submitted
  // This fills a queue's hash entry to two cache lines, so that no two CPUs write to the same one.
  __u32 padding[7];
};
