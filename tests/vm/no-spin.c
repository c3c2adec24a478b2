// Preloaded into fio. At its start fio times a few 1 us sleeps, and from then on spins through any wait shorter than
// the slowest of them. In an emulator that can be milliseconds, and a paced load would keep its CPU busy.
#include <errno.h>
#include <time.h>

int nanosleep(const struct timespec* length, struct timespec* left) {
  if (length->tv_sec == 0 && length->tv_nsec <= 1000) return 0;
  const int error = clock_nanosleep(CLOCK_MONOTONIC, 0, length, left);
  if (error == 0) return 0;
  errno = error;
  return -1;
}
