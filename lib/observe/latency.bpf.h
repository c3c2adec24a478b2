// What the latency program and its reader share.
#pragma once

#include <linux/types.h>

// Each doubling of the time is cut into equal steps, from a microsecond to a minute.
enum { NB_STEP_BITS = 5, NB_FIRST_OCTAVE = 10, NB_BUCKETS = 26 << NB_STEP_BITS, NB_MAX_DISKS = 4096 };

struct histograms {
  __u32 reads[NB_BUCKETS], writes[NB_BUCKETS];
};

static inline __u64 latency_bucket(__u64 nanoseconds) {
  if (nanoseconds >> NB_FIRST_OCTAVE == 0) return 0;
  __u64 octave = 0;
  for (__u64 step = 32; step > 0; step /= 2) {
    if (nanoseconds >> (octave + step) != 0) octave += step;
  }
  const __u64 steps = nanoseconds >> (octave - NB_STEP_BITS);  // with its leading 1
  const __u64 bucket = ((octave - NB_FIRST_OCTAVE - 1) << NB_STEP_BITS) + steps;
  return bucket < NB_BUCKETS ? bucket : NB_BUCKETS - 1;
}
