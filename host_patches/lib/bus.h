/* The protocol in a Linux process: its waiting, its randomness, and its faults in words. */
#ifndef PYNQ_ECC_BUS_H
#define PYNQ_ECC_BUS_H

#include "call.h"
#include "queue.h"
#include "window.h"

/* One turn at the core. */
typedef struct {
  const pynq_ecc_window* window;
  pynq_ecc_queue* queue;
  int64_t patience;        /* nanoseconds, for a call that an earlier client left running */
  pynq_ecc_reason* reason; /* filled in for a failure only */
} pynq_ecc_visit;

typedef pynq_ecc_outcome pynq_ecc_work(pynq_ecc_visit* visit, pynq_ecc_call* call);

pynq_ecc_work pynq_ecc_call_core;

/* Fill in the call with the known-answer test, and run it. */
pynq_ecc_work pynq_ecc_test_core;

/* Tell whether a call may have failed only because this process, or another, was stopped. */
bool pynq_ecc_was_disturbed(const pynq_ecc_visit* visit, const pynq_ecc_call* call);

/* Wait until the core is idle. It is never inlined, so that instruction counts can leave it out. */
bool pynq_ecc_wait_for_core(const pynq_ecc_visit* visit, int64_t patience);

#endif
