/* Taking turns at the core: among a driver's threads, then among the drivers in this process, then
 * among processes. docs/layout.md gives the rules, which the Python driver keeps too.
 * Each function that waits returns false if the lock is still taken when its countdown ends. */
#ifndef PYNQ_ECC_LOCK_H
#define PYNQ_ECC_LOCK_H

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

#include "queue.h"
#include "reason.h"

/* Every later fork renews it in the child, so it must never be moved or freed. */
typedef struct pynq_ecc_thread_lock {
  pthread_mutex_t core, turnstile;
  bool has_forked; /* set in the child, for its user to clear */
  struct pynq_ecc_thread_lock* next;
} pynq_ecc_thread_lock;

void pynq_ecc_init_thread_lock(pynq_ecc_thread_lock* lock);
bool pynq_ecc_lock_threads(pynq_ecc_thread_lock* lock, pynq_ecc_countdown* countdown,
                           pynq_ecc_reason* reason);
/* For a lock whose every holder has a deadline. If it is free, this makes no system call. */
void pynq_ecc_lock_threads_untimed(pynq_ecc_thread_lock* lock);
void pynq_ecc_unlock_threads(pynq_ecc_thread_lock* lock);

/* The locks that one call holds on the device file. */
typedef struct {
  int descriptor;
  off_t process_pair;
  pynq_ecc_queue* queue;
} pynq_ecc_file_lock;

/* The caller holds the thread lock that goes with the descriptor. */
bool pynq_ecc_lock_file(pynq_ecc_file_lock* held, pynq_ecc_queue* queue, int descriptor,
                        pynq_ecc_countdown* countdown, pynq_ecc_reason* reason);
void pynq_ecc_unlock_file(const pynq_ecc_file_lock* held);

#endif
