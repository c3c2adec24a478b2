// How the BPF programs and their readers name a disk.
#pragma once

#include <linux/types.h>

enum { NB_DISK_ID_WORDS = 4 };

// The disk's name after "nvme". A device number would not do: old kernels show none for a multipath disk's paths.
// Linux 5.10 leaves stray bytes after the NUL that ends the name.
struct disk_id {
  __u32 words[NB_DISK_ID_WORDS];
};
