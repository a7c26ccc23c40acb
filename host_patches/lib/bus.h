/* The protocol in a Linux process: its waiting, its randomness, and its faults in words.
 *
 * The caller holds the lock. `patience` is the nanoseconds to wait for a call that an earlier
 * client left running. The reason is filled in for a failure only. */
#ifndef PYNQ_ECC_BUS_H
#define PYNQ_ECC_BUS_H

#include "call.h"
#include "window.h"

pynq_ecc_outcome pynq_ecc_call_core(const pynq_ecc_window* window, pynq_ecc_call* call,
                                    int64_t patience, pynq_ecc_reason* reason);

bool pynq_ecc_test_core(const pynq_ecc_window* window, int64_t patience, pynq_ecc_reason* reason);

/* Poll until the core is idle. It is never inlined, so that instruction counts can leave it out. */
bool pynq_ecc_wait_for_core(const pynq_ecc_window* window, int64_t patience);

#endif
