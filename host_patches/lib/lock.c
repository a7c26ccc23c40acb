/* Neither a mutex nor a byte is fair: a caller in a loop takes it again before a waiter wakes. So
 * each has a turnstile, which a waiter holds while it waits. */
#include "lock.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

_Static_assert(sizeof(off_t) == 8, "the lock needs -D_FILE_OFFSET_BITS=64");

static pynq_ecc_thread_lock* _Atomic thread_locks;

static void renew(pynq_ecc_thread_lock* lock) {
  pthread_mutex_init(&lock->core, NULL);
  pthread_mutex_init(&lock->turnstile, NULL);
}

/* A thread that held one does not exist in the child. */
static void renew_all_in_child(void) {
  for (pynq_ecc_thread_lock* lock = thread_locks; lock != NULL; lock = lock->next) {
    renew(lock);
    lock->has_forked = true;
  }
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(NULL, NULL, renew_all_in_child);
}

void pynq_ecc_init_thread_lock(pynq_ecc_thread_lock* lock) {
  renew(lock);
  lock->next = thread_locks;
  while (!atomic_compare_exchange_weak(&thread_locks, &lock->next, lock)) continue;
}

#define TIMED_OUT "timed out waiting for the core's lock: another %s holds it"

static bool timed_out(pynq_ecc_reason* reason, const char* holder) {
  return pynq_ecc_fail(reason, TIMED_OUT, holder);
}

static bool take_mutex(pthread_mutex_t* mutex, pynq_ecc_countdown* countdown) {
  if (pthread_mutex_trylock(mutex) == 0) return true;
  for (int64_t left; (left = pynq_ecc_time_left(countdown)) > 0;) {
    const int64_t end = countdown->last + (left < PYNQ_ECC_LEASE ? left : PYNQ_ECC_LEASE);
    const struct timespec limit = {.tv_sec = (time_t)(end / PYNQ_ECC_SECOND),
                                   .tv_nsec = (long)(end % PYNQ_ECC_SECOND)};
    if (pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &limit) == 0) return true;
  }
  return false;
}

bool pynq_ecc_lock_threads(pynq_ecc_thread_lock* lock, pynq_ecc_countdown* countdown,
                           pynq_ecc_reason* reason) {
  if (!take_mutex(&lock->turnstile, countdown)) return timed_out(reason, "thread");
  const bool taken = take_mutex(&lock->core, countdown);
  pthread_mutex_unlock(&lock->turnstile);
  return taken || timed_out(reason, "thread");
}

void pynq_ecc_lock_threads_untimed(pynq_ecc_thread_lock* lock) {
  pthread_mutex_lock(&lock->turnstile);
  pthread_mutex_lock(&lock->core);
  pthread_mutex_unlock(&lock->turnstile);
}

void pynq_ecc_unlock_threads(pynq_ecc_thread_lock* lock) {
  pthread_mutex_unlock(&lock->core);
}

static bool set_bytes(const pynq_ecc_file_lock* held, short type, off_t from, off_t count) {
  struct flock range = {.l_type = type, .l_start = held->process_pair + from, .l_len = count};
  return fcntl(held->descriptor, F_OFD_SETLK, &range) == 0;
}

/* Polled, since only a signal could put a deadline on F_OFD_SETLKW. */
static bool wait_for_byte(const pynq_ecc_file_lock* held, off_t byte,
                          pynq_ecc_countdown* countdown) {
  const int64_t at_first = countdown->left;
  while (!set_bytes(held, F_WRLCK, byte, 1)) {
    if (pynq_ecc_time_left(countdown) == 0) return false;
    pynq_ecc_nap(at_first - countdown->left);
  }
  return true;
}

static bool lock_drivers(const pynq_ecc_file_lock* held, pynq_ecc_countdown* countdown) {
  const bool taken =
      set_bytes(held, F_WRLCK, 0, PYNQ_ECC_PAIR_BYTES) ||
      (wait_for_byte(held, PYNQ_ECC_TURNSTILE, countdown) && wait_for_byte(held, 0, countdown));
  set_bytes(held, F_UNLCK, PYNQ_ECC_TURNSTILE, 1);
  return taken;
}

/* As process_pair() in pynq_ecc/_spec/locks.py, which explains it. */
static off_t process_pair(void) {
  const unsigned char* const exec_random = (const unsigned char*)getauxval(AT_RANDOM);
  off_t mark = 0;
  for (unsigned i = 0; i < PYNQ_ECC_EXEC_RANDOM_BYTES; i++) mark ^= exec_random[i] << 8 * (i % 2);
  const off_t index = mark << PYNQ_ECC_PID_BITS | getpid();
  return (off_t)PYNQ_ECC_FIRST_PROCESS_PAIR + PYNQ_ECC_PAIR_BYTES * index;
}

bool pynq_ecc_lock_file(pynq_ecc_file_lock* held, pynq_ecc_queue* queue, int descriptor,
                        pynq_ecc_countdown* countdown, pynq_ecc_reason* reason) {
  *held = (pynq_ecc_file_lock){descriptor, process_pair(), queue};
  if (!lock_drivers(held, countdown)) return timed_out(reason, "thread");
  if (pynq_ecc_take_turn(queue, descriptor, countdown)) return true;
  const int pid = pynq_ecc_holder(queue);
  pynq_ecc_unlock_file(held);
  return pid == 0 ? timed_out(reason, "process")
                  : pynq_ecc_fail(reason, TIMED_OUT " (process %d)", "process", pid);
}

void pynq_ecc_unlock_file(const pynq_ecc_file_lock* held) {
  pynq_ecc_leave_queue(held->queue);
  set_bytes(held, F_UNLCK, 0, 1);
}
