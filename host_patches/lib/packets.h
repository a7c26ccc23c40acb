/* When to give a packet to the engine, and what to do without it.
 *
 * Having no engine, or no channel of it, is no failure under any policy: software then does the
 * packets, and the log says so once. Only an engine that has failed is subject to `require`. */
#ifndef PYNQ_ECC_PACKETS_H
#define PYNQ_ECC_PACKETS_H

#include "channel.h"
#include "policy.h"

typedef enum {
  PYNQ_ECC_ENGINE_IN_USE,
  PYNQ_ECC_ENGINE_MISSING,
  PYNQ_ECC_ENGINE_FAILED,
} pynq_ecc_engine_state;

/* Any thread or forked child may use it. It lasts as long as the process. */
typedef struct {
  pynq_ecc_context* context;
  _Atomic unsigned differences;
  pynq_ecc_thread_lock threads; /* guards the rest */
  pynq_ecc_channel channel;
  pynq_ecc_engine_state state;
  unsigned packets_without;
  int64_t next_probe, pause_length, on_probation_until;
} pynq_ecc_packets;

/* Take a channel, and log whether there is one. Call it once, after pynq_ecc_begin() and before a
 * chroot or a change of user. Returns false if policy `require` finds a faulty engine. */
bool pynq_ecc_begin_packets(pynq_ecc_packets* packets, pynq_ecc_context* context);

/* Run and count a packet, with no system call. Its buffers are written only for
 * PYNQ_ECC_USE_RESULT and PYNQ_ECC_COMPARE. PYNQ_ECC_BAD_INPUT means a wrong tag. */
pynq_ecc_decision pynq_ecc_offload_packet(pynq_ecc_packets* packets, const pynq_ecc_packet* packet);

/* Software accepts a tag that the engine refused, so the engine is at fault. Returns
 * PYNQ_ECC_USE_SOFTWARE or PYNQ_ECC_DENY. */
pynq_ecc_decision pynq_ecc_dispute_tag(pynq_ecc_packets* packets);

/* Count and log that software's result is not the engine's. */
void pynq_ecc_report_packet_difference(pynq_ecc_packets* packets);

/* Count a packet that software did, for any reason. */
void pynq_ecc_count_software_packet(pynq_ecc_packets* packets);

#endif
