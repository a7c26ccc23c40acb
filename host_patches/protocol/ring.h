/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* The packet engine's rings and registers. Nothing here waits or locks: that is the host's part. */
#ifndef PYNQ_ECC_RING_H
#define PYNQ_ECC_RING_H

#include <stdbool.h>
#include <stdint.h>

#include "pynq_ecc_cipher_layout.h"

#define PYNQ_ECC_RING_BYTES (PYNQ_ECC_CIPHER_RING_SLOTS * PYNQ_ECC_CIPHER_SLOT_BYTES)

/* The engine is outside the processors' inner domain, which is all that a C fence orders. */
#if defined(__arm__) || defined(__aarch64__)
#define PYNQ_ECC_DEVICE_FENCE() __asm__ volatile("dmb sy" : : : "memory")
#else
#define PYNQ_ECC_DEVICE_FENCE() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#endif

/* A descriptor in a ring, as its submitter watches it. */
typedef const volatile uint32_t* pynq_ecc_slot;

typedef struct {
  volatile uint32_t* slots;
  volatile uint32_t* page; /* the channel's doorbell page */
  uint32_t count;          /* of descriptors since the channel started */
} pynq_ecc_ring;

typedef struct {
  unsigned cipher;
  bool opens;
  uint32_t associated_bytes, text_bytes;
  uint32_t key, nonce, associated, source, destination, tag; /* offsets from the channel's base */
} pynq_ecc_descriptor;

/* Return the slot of the descriptor that had so many before it. */
static inline volatile uint32_t* pynq_ecc_slot_of(const pynq_ecc_ring* ring, uint32_t number) {
  return ring->slots + number % PYNQ_ECC_CIPHER_RING_SLOTS * (PYNQ_ECC_CIPHER_SLOT_BYTES / 4);
}

/* No two slots of a ring have the same ticket. The ring's address makes other channels' differ. */
static inline uint32_t pynq_ecc_next_ticket(const pynq_ecc_ring* ring) {
  const uint32_t first = (uint32_t)((uintptr_t)ring->slots / PYNQ_ECC_CIPHER_PAGE_BYTES);
  return (first + ring->count) << PYNQ_ECC_CIPHER_TICKET_SHIFT & PYNQ_ECC_CIPHER_TICKET_MASK;
}

/* Fill the next slot and return it. The caller has no more pending than the ring holds. */
static inline const volatile uint32_t* pynq_ecc_submit(pynq_ecc_ring* ring,
                                                       const pynq_ecc_descriptor* descriptor) {
  const uint32_t ticket = pynq_ecc_next_ticket(ring);
  volatile uint32_t* const slot = pynq_ecc_slot_of(ring, ring->count++);
  slot[PYNQ_ECC_CIPHER_AT_COMMAND] =
      descriptor->cipher | (descriptor->opens ? PYNQ_ECC_CIPHER_OPEN : 0) | ticket |
      descriptor->associated_bytes << PYNQ_ECC_CIPHER_ASSOCIATED_SHIFT;
  slot[PYNQ_ECC_CIPHER_AT_TEXT_BYTES] = descriptor->text_bytes;
  slot[PYNQ_ECC_CIPHER_AT_KEY] = descriptor->key;
  slot[PYNQ_ECC_CIPHER_AT_NONCE] = descriptor->nonce;
  slot[PYNQ_ECC_CIPHER_AT_ASSOCIATED] = descriptor->associated;
  slot[PYNQ_ECC_CIPHER_AT_SOURCE] = descriptor->source;
  slot[PYNQ_ECC_CIPHER_AT_DESTINATION] = descriptor->destination;
  slot[PYNQ_ECC_CIPHER_AT_TAG] = descriptor->tag;
  slot[PYNQ_ECC_CIPHER_AT_STATUS] = PYNQ_ECC_CIPHER_STATUS_PENDING;
  return slot;
}

/* Hand over all that has been submitted. */
static inline void pynq_ecc_ring_doorbell(const pynq_ecc_ring* ring) {
  PYNQ_ECC_DEVICE_FENCE();
  ring->page[PYNQ_ECC_CIPHER_REGISTER_DOORBELL / 4] = ring->count;
}

/* Once this is true, the slot's status and cycles and the packet's output may be read. */
static inline bool pynq_ecc_is_complete(const volatile uint32_t* slot) {
  if (slot[PYNQ_ECC_CIPHER_AT_STATUS] == PYNQ_ECC_CIPHER_STATUS_PENDING) return false;
  PYNQ_ECC_DEVICE_FENCE();
  return true;
}

/* Return a complete slot's status. One with another ticket was meant for another slot. */
static inline uint32_t pynq_ecc_status_in(const volatile uint32_t* slot) {
  const uint32_t ticket = slot[PYNQ_ECC_CIPHER_AT_COMMAND] & PYNQ_ECC_CIPHER_TICKET_MASK;
  const uint32_t status = slot[PYNQ_ECC_CIPHER_AT_STATUS] ^ ticket;
  return status & PYNQ_ECC_CIPHER_TICKET_MASK ? PYNQ_ECC_CIPHER_STATUS_FAULT : status;
}

/* The one status that says a packet was done as asked. */
static inline uint32_t pynq_ecc_success_of(bool opens) {
  return opens ? PYNQ_ECC_CIPHER_STATUS_OPENED : PYNQ_ECC_CIPHER_STATUS_SEALED;
}

/* A client's word of the lease: PYNQ_ECC_CIPHER_USES_AT or PYNQ_ECC_CIPHER_REVOKED_AT. */
static inline volatile uint32_t* pynq_ecc_lease_word(void* memory, uint32_t at) {
  return (volatile uint32_t*)memory + at / 4;
}

/* The rest is for the engine's owner, who has the whole window. */

static inline volatile uint32_t* pynq_ecc_block_of(volatile uint32_t* window, unsigned channel) {
  return window +
         (PYNQ_ECC_CIPHER_CHANNEL_BLOCKS + channel * PYNQ_ECC_CIPHER_CHANNEL_BLOCK_BYTES) / 4;
}

static inline volatile uint32_t* pynq_ecc_page_of(volatile uint32_t* window, unsigned channel) {
  return window + (PYNQ_ECC_CIPHER_DOORBELL_PAGES + channel * PYNQ_ECC_CIPHER_PAGE_BYTES) / 4;
}

/* Wait for this to change after a stop or a start. */
static inline bool pynq_ecc_is_running(volatile uint32_t* window, unsigned channel) {
  const uint32_t state = pynq_ecc_block_of(window, channel)[PYNQ_ECC_CIPHER_CHANNEL_STATE / 4];
  PYNQ_ECC_DEVICE_FENCE();
  return state != 0;
}

static inline void pynq_ecc_stop_channel(volatile uint32_t* window, unsigned channel) {
  pynq_ecc_block_of(window, channel)[PYNQ_ECC_CIPHER_CHANNEL_CONTROL / 4] = 0;
}

typedef struct {
  uint32_t base, size, ring; /* on the bus */
} pynq_ecc_bounds;

/* Confine a stopped channel and run it. Its ring counts from zero again. */
static inline void pynq_ecc_start_channel(volatile uint32_t* window, unsigned channel,
                                          pynq_ecc_bounds bounds, uint32_t control) {
  volatile uint32_t* const block = pynq_ecc_block_of(window, channel);
  block[PYNQ_ECC_CIPHER_CHANNEL_BASE / 4] = bounds.base;
  block[PYNQ_ECC_CIPHER_CHANNEL_SIZE / 4] = bounds.size;
  block[PYNQ_ECC_CIPHER_CHANNEL_RING / 4] = bounds.ring;
  pynq_ecc_page_of(window, channel)[PYNQ_ECC_CIPHER_REGISTER_DOORBELL / 4] = 0;
  PYNQ_ECC_DEVICE_FENCE();
  block[PYNQ_ECC_CIPHER_CHANNEL_CONTROL / 4] = control;
}

#endif
