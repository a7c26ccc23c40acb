#include "backoff.h"

#include <stdatomic.h>

#include "clock.h"

#define SHORTEST_PAUSE PYNQ_ECC_SECOND
#define LONGEST_PAUSE (64 * PYNQ_ECC_SECOND)
/* A probe that had to wait is followed by this many times as long without one. */
#define PAUSE_PER_PROBE_TIME 20

static int64_t clamp(int64_t value, int64_t lowest, int64_t highest) {
  return value < lowest ? lowest : value > highest ? highest : value;
}

bool pynq_ecc_set_aside(pynq_ecc_backoff* backoff) {
  const int64_t now = pynq_ecc_now();
  const int64_t doubled = clamp(2 * backoff->pause_length, SHORTEST_PAUSE, LONGEST_PAUSE);
  const int64_t pause = now < backoff->on_probation_until ? doubled : SHORTEST_PAUSE;
  int64_t in_use = 0;
  if (!atomic_compare_exchange_strong(&backoff->next_probe, &in_use, now + pause)) return false;
  backoff->pause_length = pause;
  return true;
}

void pynq_ecc_set_aside_for_ever(pynq_ecc_backoff* backoff) {
  backoff->next_probe = INT64_MAX;
}

bool pynq_ecc_comes_back(pynq_ecc_backoff* backoff, bool (*probe)(void* context), void* context) {
  int64_t due = backoff->next_probe;
  const int64_t now = pynq_ecc_now();
  if (due == 0 || now < due ||
      !atomic_compare_exchange_strong(&backoff->next_probe, &due, now + LONGEST_PAUSE)) {
    return false;
  }
  if (!probe(context)) {
    const int64_t end = pynq_ecc_now();
    backoff->next_probe =
        end + clamp(PAUSE_PER_PROBE_TIME * (end - now), backoff->pause_length, LONGEST_PAUSE);
    return false;
  }
  backoff->on_probation_until = now + LONGEST_PAUSE;
  backoff->next_probe = 0;
  return true;
}
