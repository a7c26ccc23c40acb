#include "queue.h"

#include <string.h>

#define BEAT (PYNQ_ECC_BEAT_MILLISECONDS * PYNQ_ECC_MILLISECOND)
#define FIRST_TICKET ((off_t)PYNQ_ECC_FIRST_TICKET)
#define TICKET_BYTES ((off_t)PYNQ_ECC_TICKET_BYTES)
#define TURNSTILE (PYNQ_ECC_CORE_PAIR + PYNQ_ECC_TURNSTILE)
#define END INT64_MAX
#define WAITING F_RDLCK
#define CALLING F_WRLCK

static bool try_lock(const pynq_ecc_queue* queue, short kind, off_t start, off_t count) {
  struct flock range = {.l_type = kind, .l_start = start, .l_len = count};
  return fcntl(queue->descriptor, F_SETLK, &range) == 0;
}

/* Tell whether another process's lock is in the way of this one, and if so put it in its place. */
static bool find(const pynq_ecc_queue* queue, struct flock* lock) {
  return fcntl(queue->descriptor, F_GETLK, lock) == 0 && lock->l_type != F_UNLCK;
}

static bool find_between(const pynq_ecc_queue* queue, off_t start, off_t end, struct flock* lock) {
  *lock = (struct flock){.l_type = F_WRLCK, .l_start = start, .l_len = end - start};
  return start < end && find(queue, lock);
}

pid_t pynq_ecc_holder(const pynq_ecc_queue* queue) {
  struct flock lock;
  return find_between(queue, PYNQ_ECC_CORE_PAIR, PYNQ_ECC_CORE_PAIR + 1, &lock) ? lock.l_pid : 0;
}

void pynq_ecc_leave_queue(pynq_ecc_queue* queue) {
  queue->length = 0;
  try_lock(queue, F_UNLCK, 0, 0);
}

static bool renew(pynq_ecc_queue* queue, short kind, int64_t now) {
  /* The clock is read again, as this process may have been stopped before the lock changed. */
  if (!try_lock(queue, kind, queue->ticket, queue->length + 1) ||
      pynq_ecc_now() - queue->renewed >= PYNQ_ECC_LEASE) {
    return false;
  }
  queue->kind = kind;
  queue->length++;
  queue->renewed = now;
  return true;
}

bool pynq_ecc_keep_place(pynq_ecc_queue* queue) {
  if (queue->length == TICKET_BYTES) return true;
  const int64_t now = pynq_ecc_now(), age = now - queue->renewed;
  if (queue->length == 0 || age >= PYNQ_ECC_LEASE) return false;
  return age < BEAT || renew(queue, queue->kind, now);
}

/* Take a ticket behind all others, or return false to try again. */
static bool join(pynq_ecc_queue* queue, bool* alone) {
  if (queue->length != 0) pynq_ecc_leave_queue(queue);
  queue->renewed = pynq_ecc_now();
  const off_t by_clock = FIRST_TICKET + queue->renewed / PYNQ_ECC_TICKET_NANOSECONDS * TICKET_BYTES;
  queue->ticket = by_clock > queue->ticket ? by_clock : queue->ticket + TICKET_BYTES;
  struct flock other;
  if (renew(queue, CALLING, queue->renewed)) {
    *alone = !find_between(queue, FIRST_TICKET, END, &other);
    if (*alone || !find_between(queue, queue->ticket, END, &other)) return true;
    queue->ticket = other.l_start; /* its owner may not have seen ours */
  }
  pynq_ecc_leave_queue(queue);
  return false;
}

static bool is_same(const struct flock* a, const struct flock* b) {
  return a->l_start == b->l_start && a->l_len == b->l_len && a->l_type == b->l_type &&
         a->l_pid == b->l_pid;
}

static void note(const pynq_ecc_queue* queue, const struct flock* lock, pynq_ecc_sightings* seen) {
  pynq_ecc_sighting* const sighting = &seen->each[seen->count++];
  *sighting = (pynq_ecc_sighting){*lock, pynq_ecc_now(), false};
  for (unsigned i = 0; i < queue->seen.count; i++) {
    if (is_same(&queue->seen.each[i].lock, lock)) *sighting = queue->seen.each[i];
  }
}

/* Return false if they do not all fit. The kernel shows any one lock of a range. */
static bool note_tickets(const pynq_ecc_queue* queue, off_t start, off_t end,
                         pynq_ecc_sightings* seen) {
  struct flock lock;
  /* One that starts earlier is a lock on the whole file, and so on the core's byte too. */
  if (!find_between(queue, start, end, &lock) || lock.l_start < start) return true;
  if (seen->count == PYNQ_ECC_MOST_SIGHTINGS) return false;
  note(queue, &lock, seen);
  return note_tickets(queue, start, lock.l_start, seen) &&
         note_tickets(queue, lock.l_start + TICKET_BYTES, end, seen);
}

/* Take the core's byte if all who are ahead have stopped, a released waiter too. */
static bool passes(pynq_ecc_queue* queue) {
  const int64_t looked = pynq_ecc_now();
  pynq_ecc_sightings seen;
  seen.count = 0;
  struct flock waiter = {.l_type = F_RDLCK, .l_start = TURNSTILE, .l_len = 1};
  const bool has_waiter = find(queue, &waiter);
  if (has_waiter) note(queue, &waiter, &seen);
  bool clear = note_tickets(queue, FIRST_TICKET, queue->ticket, &seen);
  queue->seen.count = seen.count;
  memcpy(queue->seen.each, seen.each, seen.count * sizeof *seen.each);
  for (unsigned i = 0; i < seen.count; i++) {
    const pynq_ecc_sighting* const each = &seen.each[i];
    clear &= each->lock.l_len != TICKET_BYTES && looked - each->since >= PYNQ_ECC_LEASE;
  }
  return clear && (has_waiter || try_lock(queue, F_RDLCK, TURNSTILE, 1)) &&
         try_lock(queue, F_RDLCK, PYNQ_ECC_CORE_PAIR, 1);
}

static void account_for_passed(pynq_ecc_queue* queue) {
  queue->suspects = 0;
  for (unsigned i = 0; i < queue->seen.count; i++) {
    pynq_ecc_sighting* const each = &queue->seen.each[i];
    queue->suspects += each->lock.l_start >= FIRST_TICKET && each->lock.l_type == CALLING;
    if (each->logged || queue->report == NULL) continue;
    each->logged = true;
    pynq_ecc_log(queue->report, true, "process %d is stopped or stuck: going ahead of it",
                 (int)each->lock.l_pid);
  }
}

static bool try_to_enter(pynq_ecc_queue* queue) {
  bool alone = false;
  if ((queue->length == 0 || !pynq_ecc_keep_place(queue)) && !join(queue, &alone)) return false;
  if (alone && try_lock(queue, F_RDLCK, PYNQ_ECC_CORE_PAIR, PYNQ_ECC_PAIR_BYTES)) {
    queue->seen.count = 0;
  } else if (!passes(queue)) {
    if (queue->kind == CALLING) renew(queue, WAITING, pynq_ecc_now());
    return false;
  }
  try_lock(queue, F_UNLCK, TURNSTILE, 1);
  if (queue->kind == WAITING && !renew(queue, CALLING, pynq_ecc_now())) return false;
  account_for_passed(queue);
  return true;
}

bool pynq_ecc_take_turn(pynq_ecc_queue* queue, int descriptor, pynq_ecc_countdown* countdown) {
  queue->descriptor = descriptor;
  queue->length = 0; /* a forked child has none of its parent's record locks */
  const int64_t at_first = countdown->left;
  while (!try_to_enter(queue)) {
    if (pynq_ecc_time_left(countdown) == 0) return false;
    pynq_ecc_nap(at_first - countdown->left);
  }
  return true;
}
