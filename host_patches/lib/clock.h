/* Time, for deadlines. */
#ifndef PYNQ_ECC_CLOCK_H
#define PYNQ_ECC_CLOCK_H

#include <stdint.h>
#include <time.h>

#include "pynq_ecc_system.h"

#define PYNQ_ECC_MILLISECOND INT64_C(1000000)
#define PYNQ_ECC_SECOND (1000 * PYNQ_ECC_MILLISECOND)
#define PYNQ_ECC_LEASE (PYNQ_ECC_LEASE_MILLISECONDS * PYNQ_ECC_MILLISECOND)

/* Return the nanoseconds of the monotonic clock. */
static inline int64_t pynq_ecc_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * PYNQ_ECC_SECOND + now.tv_nsec;
}

/* A time-out that does not run on while this process is stopped. */
typedef struct {
  int64_t left, last;
} pynq_ecc_countdown;

static inline pynq_ecc_countdown pynq_ecc_count_down(int64_t nanoseconds) {
  return (pynq_ecc_countdown){nanoseconds, pynq_ecc_now()};
}

/* Return the nanoseconds that remain. A longer gap than a lease counts as one. */
static inline int64_t pynq_ecc_time_left(pynq_ecc_countdown* countdown) {
  const int64_t now = pynq_ecc_now(), gap = now - countdown->last;
  const int64_t left = countdown->left - (gap < PYNQ_ECC_LEASE ? gap : PYNQ_ECC_LEASE);
  *countdown = (pynq_ecc_countdown){left > 0 ? left : 0, now};
  return countdown->left;
}

/* Sleep between two polls: briefly at first, then for longer as the wait goes on. */
static inline void pynq_ecc_nap(int64_t waited) {
  const int64_t longest = 2 * PYNQ_ECC_MILLISECOND;
  const int64_t length = PYNQ_ECC_MILLISECOND / 20 + waited / 8;
  nanosleep(&(struct timespec){.tv_nsec = (long)(length < longest ? length : longest)}, NULL);
}

#endif
