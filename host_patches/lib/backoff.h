/* Leaving failed hardware alone for a pause, which doubles if it fails again soon after its return.
 * Any thread may use it. All zeros means that the hardware is in use. */
#ifndef PYNQ_ECC_BACKOFF_H
#define PYNQ_ECC_BACKOFF_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
  _Atomic int64_t next_probe, pause_length, on_probation_until;
} pynq_ecc_backoff;

static inline bool pynq_ecc_is_set_aside(const pynq_ecc_backoff* backoff) {
  return backoff->next_probe != 0;
}

/* Begin a pause. Returns false if the hardware was set aside already. */
bool pynq_ecc_set_aside(pynq_ecc_backoff* backoff);
void pynq_ecc_set_aside_for_ever(pynq_ecc_backoff* backoff);

/* Once the pause is over, one caller runs `probe` for all. Returns true if that has passed, and
 * the hardware is then in use again. */
bool pynq_ecc_comes_back(pynq_ecc_backoff* backoff, bool (*probe)(void* context), void* context);

#endif
