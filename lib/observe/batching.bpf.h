// Most of an event's cost is finding its entry in a hash map, so a busy stream of events goes there in batches.
// Unlike sampling one event in N, this never misses a slow disk beside a fast one, and it adds no noise.
#pragma once

#include "kernel_types.bpf.h"

// A batch is at most this fraction of the stream so far, which bounds what a sample's last batch leaves uncounted.
enum { NB_BATCH_DIVISOR = 32, NB_STREAM_BITS = 7 };

struct stream {
  __u32 hash, events, held_back;
};

struct streams {
  struct stream by_hash[1 << NB_STREAM_BITS];
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct streams);
} nb_streams SEC(".maps");

static __always_inline __u32 mix(__u32 hash, __u32 word) { return (hash * 31 + word) * 0x9e3779b1U; }

// Notes one event of the stream with this hash. Returns the number of events to count now, which is often 0.
// Two streams that share a slot push each other out, and are then counted one event at a time.
static __always_inline __u32 batch_event(__u32 hash) {
  const __u32 only = 0;
  struct streams* streams = bpf_map_lookup_elem(&nb_streams, &only);
  __u64 slot = hash >> (32 - NB_STREAM_BITS);
  barrier_var(slot);  // so that the verifier sees the bound
  if (!streams || slot >= 1 << NB_STREAM_BITS) return 1;
  struct stream* stream = &streams->by_hash[slot];
  if (stream->hash != hash) *stream = (struct stream){.hash = hash};
  const __u32 batch = ++stream->held_back;
  if (batch * NB_BATCH_DIVISOR < ++stream->events) return 0;
  stream->held_back = 0;
  return batch;
}
