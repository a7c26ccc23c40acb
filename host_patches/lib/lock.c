/* None of these locks is fair: a caller in a loop takes it again before a waiter wakes. So each has
 * a turnstile, which a waiter holds while it waits. */
#include "lock.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "clock.h"
#include "pynq_ecc_system.h"

_Static_assert(sizeof(off_t) == 8, "the lock needs -D_FILE_OFFSET_BITS=64");

static pynq_ecc_thread_lock* _Atomic thread_locks;

static void renew(pynq_ecc_thread_lock* lock) {
  pthread_mutex_init(&lock->core, NULL);
  pthread_mutex_init(&lock->turnstile, NULL);
}

/* A thread that held one does not exist in the child. */
static void renew_all_in_child(void) {
  for (pynq_ecc_thread_lock* lock = thread_locks; lock != NULL; lock = lock->next) renew(lock);
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(NULL, NULL, renew_all_in_child);
}

void pynq_ecc_init_thread_lock(pynq_ecc_thread_lock* lock) {
  renew(lock);
  lock->next = thread_locks;
  while (!atomic_compare_exchange_weak(&thread_locks, &lock->next, lock)) continue;
}

static bool timed_out(pynq_ecc_reason* reason, const char* holder) {
  return pynq_ecc_fail(reason, "timed out waiting for the core's lock: another %s holds it",
                       holder);
}

static bool take_mutex(pthread_mutex_t* mutex, int64_t deadline) {
  if (pthread_mutex_trylock(mutex) == 0) return true;
  const struct timespec limit = {.tv_sec = (time_t)(deadline / PYNQ_ECC_SECOND),
                                 .tv_nsec = (long)(deadline % PYNQ_ECC_SECOND)};
  return pthread_mutex_clocklock(mutex, CLOCK_MONOTONIC, &limit) == 0;
}

bool pynq_ecc_lock_threads(pynq_ecc_thread_lock* lock, int64_t deadline, pynq_ecc_reason* reason) {
  if (!take_mutex(&lock->turnstile, deadline)) return timed_out(reason, "thread");
  const bool taken = take_mutex(&lock->core, deadline);
  pthread_mutex_unlock(&lock->turnstile);
  return taken || timed_out(reason, "thread");
}

void pynq_ecc_unlock_threads(pynq_ecc_thread_lock* lock) {
  pthread_mutex_unlock(&lock->core);
}

/* Two bytes of the device file, and the fcntl() command for their kind of lock. */
typedef struct {
  int descriptor, command;
  off_t first;
} byte_pair;

static bool set_bytes(const byte_pair* pair, short type, off_t from, off_t count) {
  struct flock range = {
      .l_type = type, .l_whence = SEEK_SET, .l_start = pair->first + from, .l_len = count};
  return fcntl(pair->descriptor, pair->command, &range) == 0;
}

/* Polled, since only a signal could put a deadline on F_SETLKW. */
static bool wait_for_byte(const byte_pair* pair, off_t byte, int64_t deadline) {
  const int64_t start = pynq_ecc_now();
  for (int64_t now = start; !set_bytes(pair, F_WRLCK, byte, 1); now = pynq_ecc_now()) {
    if (now >= deadline) return false;
    pynq_ecc_nap(now - start);
  }
  return true;
}

static bool take_pair(byte_pair pair, int64_t deadline) {
  const bool taken =
      set_bytes(&pair, F_WRLCK, 0, PYNQ_ECC_PAIR_BYTES) ||
      (wait_for_byte(&pair, PYNQ_ECC_TURNSTILE, deadline) && wait_for_byte(&pair, 0, deadline));
  set_bytes(&pair, F_UNLCK, PYNQ_ECC_TURNSTILE, 1);
  return taken;
}

static void release_pair(byte_pair pair) {
  set_bytes(&pair, F_UNLCK, 0, 1);
}

static byte_pair among_drivers(const pynq_ecc_file_lock* held) {
  return (byte_pair){held->descriptor, F_OFD_SETLK, held->process_pair};
}

static byte_pair among_processes(const pynq_ecc_file_lock* held) {
  return (byte_pair){held->descriptor, F_SETLK, PYNQ_ECC_CORE_PAIR};
}

/* As process_pair() in pynq_ecc/_spec/locks.py, which explains it. */
static off_t process_pair(void) {
  const unsigned char* const exec_random = (const unsigned char*)getauxval(AT_RANDOM);
  off_t mark = 0;
  for (unsigned i = 0; i < PYNQ_ECC_EXEC_RANDOM_BYTES; i++) mark ^= exec_random[i] << 8 * (i % 2);
  const off_t index = mark << PYNQ_ECC_PID_BITS | getpid();
  return (off_t)PYNQ_ECC_FIRST_PROCESS_PAIR + PYNQ_ECC_PAIR_BYTES * index;
}

bool pynq_ecc_lock_file(pynq_ecc_file_lock* held, int descriptor, int64_t deadline,
                        pynq_ecc_reason* reason) {
  *held = (pynq_ecc_file_lock){descriptor, process_pair()};
  if (!take_pair(among_drivers(held), deadline)) return timed_out(reason, "thread");
  if (take_pair(among_processes(held), deadline)) return true;
  release_pair(among_drivers(held));
  return timed_out(reason, "process");
}

void pynq_ecc_unlock_file(const pynq_ecc_file_lock* held) {
  release_pair(among_processes(held));
  release_pair(among_drivers(held));
}
