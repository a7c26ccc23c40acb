/* The core as a process has it, shared safely by its threads and forked children. */
#ifndef PYNQ_ECC_DEVICE_H
#define PYNQ_ECC_DEVICE_H

#include "call.h"
#include "lock.h"
#include "window.h"

/* It lasts as long as the process. There is no closing it, since closing any descriptor of a file
 * drops the record locks that other drivers in the process hold on it. */
typedef struct {
  pynq_ecc_thread_lock threads; /* guards the window and the queue */
  _Atomic int64_t lock_wait;    /* not the window's, since it is needed before that lock */
  pynq_ecc_window window;
  pynq_ecc_queue queue;
} pynq_ecc_device;

typedef struct {
  char text[256]; /* such as "/dev/uio0 (board; P-384, P-256, Curve25519, RSA)" */
} pynq_ecc_description;

typedef enum {
  PYNQ_ECC_WAIT,  /* for the lock and for a busy core, as long as any call would */
  PYNQ_ECC_PROBE, /* give the lock a tenth of that, and a busy core nothing */
} pynq_ecc_patience;

/* Call this once, before anything else. */
void pynq_ecc_init_device(pynq_ecc_device* device);

/* Map the core and run a known-answer test. The mapping stays even if the test fails, so a later
 * attempt can succeed after a chroot or a change of user. */
bool pynq_ecc_open(pynq_ecc_device* device, const pynq_ecc_place* place, pynq_ecc_patience patience,
                   pynq_ecc_description* description, pynq_ecc_reason* reason);

/* Lock, run one call, wipe and unlock; again, if a stop of this process or another disturbed it.
 * The reason is filled in for a failure only. */
pynq_ecc_outcome pynq_ecc_run(pynq_ecc_device* device, pynq_ecc_call* call,
                              pynq_ecc_reason* reason);

#endif
