// pace DEVICE read|write BYTES IOPS SECONDS: direct random I/O, one request at a time; at 0 IOPS, without a pause.
// Prints the number of requests and the nanoseconds of CPU that they took.
// An emulated fio needs seconds to start, which would leave a gap at each move of the load.
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const long second = 1000000000;
static const long page = 4096;

static long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * second + time.tv_nsec;
}

static void sleep_until(long when) {
  const struct timespec time = {when / second, when % second};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

int main(int argc, char** argv) {
  if (argc != 6) errx(2, "usage: pace DEVICE read|write BYTES IOPS SECONDS");
  const int writing = strcmp(argv[2], "write") == 0;
  const long bytes = atol(argv[3]);
  const long iops = atol(argv[4]);
  const int device = open(argv[1], (writing ? O_WRONLY : O_RDONLY) | O_DIRECT);
  if (device < 0) err(1, "%s", argv[1]);
  const long blocks = bytes > 0 ? lseek(device, 0, SEEK_END) / bytes : 0;
  char* buffer = aligned_alloc(page, bytes);
  if (blocks <= 0 || !buffer) errx(1, "cannot use blocks of %s bytes", argv[3]);
  memset(buffer, 1, bytes);
  srandom(getpid());

  const long slot = iops > 0 ? second / iops : 0;
  const long cpu_before = now(CLOCK_PROCESS_CPUTIME_ID);
  const long start = now(CLOCK_MONOTONIC);
  const long end = start + (long)(atof(argv[5]) * second);
  long requests = 0;
  for (; start + requests * slot < end && now(CLOCK_MONOTONIC) < end; requests++) {
    // Anywhere in its slot: the rate is exact, yet never in step with a daemon's timer.
    if (slot) sleep_until(start + requests * slot + random() % slot);
    const off_t offset = random() % blocks * bytes;
    const ssize_t done = writing ? pwrite(device, buffer, bytes, offset) : pread(device, buffer, bytes, offset);
    if (done != bytes) err(1, "%s", argv[1]);
  }
  printf("%ld %ld\n", requests, now(CLOCK_PROCESS_CPUTIME_ID) - cpu_before);
  return 0;
}
