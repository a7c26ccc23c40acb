/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* The exchange of words that makes a call. It uses no C library and no operating system, so a
 * kernel can share it. The caller holds the core's lock throughout. */
#ifndef PYNQ_ECC_EXCHANGE_H
#define PYNQ_ECC_EXCHANGE_H

#include "call.h"

typedef enum { PYNQ_ECC_EARLIER_CALL, PYNQ_ECC_OWN_CALL } pynq_ecc_awaited;

/* What the exchange needs of its surroundings. Each function is given `context`. */
typedef struct {
  volatile uint32_t* words; /* the whole window */
  void* context;
  /* Tell whether the bus may be touched at all. */
  bool (*is_reachable)(void* context);
  /* Return true once pynq_ecc_is_idle() does, or false at the host's deadline. */
  bool (*wait)(void* context, pynq_ecc_awaited awaited);
  /* Fill the bytes with secret randomness, or return false. */
  bool (*draw)(void* context, void* bytes, unsigned count);
  /* Tell whether the core has been this host's ever since it took the lock. */
  bool (*has_turn)(void* context);
  /* Clients that were passed in their mid-call. Each can forge one response when it wakes, so the
   * call runs this many more times, and all its answers must agree. */
  unsigned suspects;
} pynq_ecc_host;

/* Any read clears the done bit, so it is no use when several clients share the core. */
static inline bool pynq_ecc_is_idle(const volatile uint32_t* words) {
  const uint32_t control = words[PYNQ_ECC_REGISTER_CONTROL / 4];
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return (control & (PYNQ_ECC_CONTROL_START | PYNQ_ECC_CONTROL_IDLE)) == PYNQ_ECC_CONTROL_IDLE;
}

/* Tell whether a core that has just answered has any command on a curve. */
static inline bool pynq_ecc_has_curve(const volatile uint32_t* words, unsigned curve) {
  return words[PYNQ_ECC_BUFFER_OFFSET / 4 + PYNQ_ECC_AT_CAPABILITIES + curve] != 0;
}

/* Run a call, and leave nothing of it in the window. If it fails, its `fault` says why. */
pynq_ecc_outcome pynq_ecc_exchange(const pynq_ecc_host* host, pynq_ecc_call* call);

/* Fill in `call` with the test that comes before any key is entrusted to a core, and run it. */
bool pynq_ecc_passes_known_answer_test(const pynq_ecc_host* host, pynq_ecc_call* call);

/* Return a status in words, whatever its value. */
const char* pynq_ecc_status_meaning(uint32_t status);

#endif
