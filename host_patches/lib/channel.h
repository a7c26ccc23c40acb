/* A process's channel of the packet engine, for one thread at a time.
 *
 * It holds no descriptor. Its mappings keep it, so it outlasts a chroot and a change of user. */
#ifndef PYNQ_ECC_CHANNEL_H
#define PYNQ_ECC_CHANNEL_H

#include "device.h"
#include "packet.h"

/* What a process shares with its forked children, which have the same mappings. */
typedef struct {
  _Atomic uint32_t turn; /* twice the ring's count, and odd during a packet or while suspended */
  _Atomic pid_t holder;
} pynq_ecc_tenure;

typedef struct {
  pynq_ecc_port port; /* its memory is NULL when nothing is mapped */
  pynq_ecc_tenure* tenure;
  volatile uint32_t* window; /* only on an emulator, where each process is its own owner */
  unsigned number;
  const pynq_ecc_backend* backend;
  int64_t patience; /* nanoseconds for each answer */
  bool timed_out;
  pid_t suspended_by; /* 0 while it is in use */
} pynq_ecc_channel;

typedef enum {
  PYNQ_ECC_CHANNEL_OPEN,
  PYNQ_ECC_NO_ENGINE,
  PYNQ_ECC_NO_CHANNEL, /* all are taken, or this process may not have one */
  PYNQ_ECC_ENGINE_FAULT,
} pynq_ecc_opening;

/* Get a channel of the engine beside this core, and run the known-answer test. `channel` must not
 * move afterwards. One that it holds already is left only if this succeeds. */
pynq_ecc_opening pynq_ecc_open_channel(pynq_ecc_channel* channel, pynq_ecc_device* core,
                                       pynq_ecc_patience patience, pynq_ecc_reason* reason);

/* After a fork: take the inherited channel over if its holder has ended between two packets. */
bool pynq_ecc_adopt_channel(pynq_ecc_channel* channel);

/* Run a packet, or return false if a relative has taken the channel over. */
bool pynq_ecc_run_packet(pynq_ecc_channel* channel, const pynq_ecc_packet* packet,
                         pynq_ecc_completion* completion);

/* Stop using a channel that failed, and keep every relative from adopting it. */
void pynq_ecc_suspend_channel(pynq_ecc_channel* channel);

/* Take a suspended channel back if the engine has finished with it and passes its test. After a
 * chroot or a change of user there may be no way to another. */
bool pynq_ecc_resume_channel(pynq_ecc_channel* channel);

/* Poll a slot. It is never inlined, so that instruction counts can leave it out. */
bool pynq_ecc_wait_for_engine(void* channel, const volatile uint32_t* slot);

#endif
