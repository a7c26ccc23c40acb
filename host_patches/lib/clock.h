/* Time, for deadlines. */
#ifndef PYNQ_ECC_CLOCK_H
#define PYNQ_ECC_CLOCK_H

#include <stdint.h>
#include <time.h>

#define PYNQ_ECC_MILLISECOND INT64_C(1000000)
#define PYNQ_ECC_SECOND (1000 * PYNQ_ECC_MILLISECOND)

/* Return the nanoseconds of the monotonic clock. */
static inline int64_t pynq_ecc_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * PYNQ_ECC_SECOND + now.tv_nsec;
}

static inline struct timespec pynq_ecc_timespec(int64_t nanoseconds) {
  return (struct timespec){(time_t)(nanoseconds / PYNQ_ECC_SECOND),
                           (long)(nanoseconds % PYNQ_ECC_SECOND)};
}

/* Return how long to sleep between two polls: briefly at first, and longer as the wait goes on. */
static inline struct timespec pynq_ecc_nap_length(int64_t waited) {
  const int64_t longest = 2 * PYNQ_ECC_MILLISECOND;
  const int64_t length = PYNQ_ECC_MILLISECOND / 20 + waited / 8;
  return (struct timespec){.tv_nsec = (long)(length < longest ? length : longest)};
}

static inline void pynq_ecc_nap(int64_t waited) {
  const struct timespec length = pynq_ecc_nap_length(waited);
  nanosleep(&length, NULL);
}

#endif
