/* A channel of the packet engine that the broker has lent, for one thread at a time.
 *
 * The broker takes it back when its session closes, or when it is idle and another process needs
 * it. Its memory stays this process's own even then, and a forked child has none of it. */
#ifndef PYNQ_ECC_CHANNEL_H
#define PYNQ_ECC_CHANNEL_H

#include "device.h"
#include "packet.h"

/* It must never be moved or freed. */
typedef struct {
  pynq_ecc_port port; /* its memory is NULL when nothing is mapped */
  pynq_ecc_session session;
  pynq_ecc_fork_handler on_fork;
  bool spins;
  int64_t patience; /* nanoseconds for each answer */
  bool timed_out;
} pynq_ecc_channel;

typedef enum {
  PYNQ_ECC_CHANNEL_OPEN,
  PYNQ_ECC_NO_ENGINE,  /* the loaded design has none, as far as is known */
  PYNQ_ECC_NO_CHANNEL, /* busy processes have them all */
  PYNQ_ECC_ENGINE_FAULT,
} pynq_ecc_opening;

void pynq_ecc_init_channel(pynq_ecc_channel* channel);

/* Get a channel in place of any other, and run the known-answer test. A caller that `insists` waits
 * its turn for a busy process's. */
pynq_ecc_opening pynq_ecc_open_channel(pynq_ecc_channel* channel, pynq_ecc_broker* broker,
                                       bool insists, pynq_ecc_patience patience,
                                       pynq_ecc_reason* reason);
void pynq_ecc_close_channel(pynq_ecc_channel* channel);

/* Run a packet. Returns false, with its buffers untouched, if this process has no channel or has
 * lost it meanwhile. */
bool pynq_ecc_run_packet(pynq_ecc_channel* channel, const pynq_ecc_packet* packet,
                         pynq_ecc_completion* completion);

/* Poll a slot. It is never inlined, so that instruction counts can leave it out. */
bool pynq_ecc_wait_for_engine(void* channel, const volatile uint32_t* slot);

#endif
