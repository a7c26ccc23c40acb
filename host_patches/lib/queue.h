/* The queue for the core among processes, which passes over any that has stopped.
 *
 * A client's place is a record lock, its ticket, which it lengthens to show that it is running.
 * docs/layout.md gives the rules, and pynq_ecc/_device/queue.py keeps them too. */
#ifndef PYNQ_ECC_QUEUE_H
#define PYNQ_ECC_QUEUE_H

#include <fcntl.h>

#include "clock.h"
#include "report.h"

/* A client with more than this ahead of it waits, even if they have all stopped. */
#define PYNQ_ECC_MOST_SIGHTINGS 64

typedef struct {
  struct flock lock;
  int64_t since;
  bool logged;
} pynq_ecc_sighting;

typedef struct {
  pynq_ecc_sighting each[PYNQ_ECC_MOST_SIGHTINGS];
  unsigned count;
} pynq_ecc_sightings;

/* One driver's place. It starts as zeros, and the driver's thread lock guards it. */
typedef struct {
  const pynq_ecc_report* report; /* where the clients that it passes are logged, or NULL */
  unsigned suspects;             /* how many it passed in their mid-call, for this turn */
  int descriptor;
  short kind;
  off_t ticket, length; /* the length is 0 while there is no ticket */
  int64_t renewed;
  pynq_ecc_sightings seen;
} pynq_ecc_queue;

/* Tell whether the turn came in time. Whatever happens, pynq_ecc_leave_queue() must follow. */
bool pynq_ecc_take_turn(pynq_ecc_queue* queue, int descriptor, pynq_ecc_countdown* countdown);

/* Renew the ticket if that is due. False means that others may have passed it. */
bool pynq_ecc_keep_place(pynq_ecc_queue* queue);

void pynq_ecc_leave_queue(pynq_ecc_queue* queue);

/* Return the pid of a process that has the core, or 0 if none is known. */
pid_t pynq_ecc_holder(const pynq_ecc_queue* queue);

#endif
