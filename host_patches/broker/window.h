/* The mapping of the register window: a board's UIO device, or an emulator's shared memory. */
#ifndef PYNQ_ECC_WINDOW_H
#define PYNQ_ECC_WINDOW_H

#include <stdint.h>

#include "pynq_ecc_layout.h"
#include "reason.h"

typedef struct {
  volatile uint32_t* words; /* NULL until it is mapped */
  int descriptor;
  bool is_device; /* and not a plain file, so it may have an interrupt */
  int manager;    /* the FPGA manager's state; -1 on an emulator */
  int marker;     /* the loader's; -1 where none is needed */
  char path[256];
} pynq_ecc_window;

/* Map the window unless that is done, and tell whether its bus may be touched. It is tried again
 * at each call, since a KV260 has no device until the overlay is first loaded. */
bool pynq_ecc_reach_window(pynq_ecc_window* window, pynq_ecc_reason* reason);

/* Any read clears the done bit, so the idle bit stands in for it. */
static inline bool pynq_ecc_is_idle(const volatile uint32_t* words) {
  const uint32_t control = words[PYNQ_ECC_REGISTER_CONTROL / 4];
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  return (control & (PYNQ_ECC_CONTROL_START | PYNQ_ECC_CONTROL_IDLE)) == PYNQ_ECC_CONTROL_IDLE;
}

#endif
