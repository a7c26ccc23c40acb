/* SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only */
/* What the files of the packet engine's driver share. A board has one engine. */
#ifndef PYNQ_ECC_ENGINE_H
#define PYNQ_ECC_ENGINE_H

#include <crypto/internal/aead.h>
#include <linux/device.h>
#include <linux/mutex.h>

#include "packet.h"

struct pecc_engine {
	struct device *dev;
	phys_addr_t address;
	u32 *window;		/* only the protocol's accessors and readl() touch it */
	unsigned int timeout_ms;
	struct mutex lock;	/* guards `enabled`, the channels and the clients */
	bool enabled;		/* while false, the fabric may be empty: keep off it */
	atomic_long_t interrupts, packets, software_packets, backlogged, failures;
};

extern struct pecc_engine pecc;

static inline void __iomem *pecc_register(unsigned int offset)
{
	return (void __iomem __force *)pecc.window + offset;
}

/* channel.c: call these with the engine's lock. */

struct pecc_channel {
	unsigned int number;
	struct page *pages;
	dma_addr_t bus_address;
	size_t bytes;
	bool stopping, orphaned;
	pynq_ecc_port port;
};

struct pecc_channel *pecc_channel_start(size_t bytes, u32 control);
void pecc_channel_stop(struct pecc_channel *channel);
void pecc_channel_put(struct pecc_channel *channel);
/* Free what a late engine has let go of. Returns how many channels it still holds. */
unsigned int pecc_channels_reclaim(void);

/* clients.c */

int pecc_clients_register(void);
void pecc_clients_unregister(void);
void pecc_clients_revoke(void);

/* selftest.c */

int pecc_selftest(struct pecc_channel *channel);

/* queue.c */

struct pecc_request {
	struct aead_request *aead;
	const u8 *key;
	u8 nonce[PYNQ_ECC_CIPHER_NONCE_BYTES];
	unsigned int key_bytes, cipher, associated_bytes, text_bytes;
	bool opens;
	struct aead_request fallback;	/* last, as its own context follows */
};

#define PECC_QUEUE_BYTES (256 * 1024)

void pecc_queue_start(struct pecc_channel *channel);
void pecc_queue_stop(void);
void pecc_queue_poll(void);
/* Returns as crypto_enqueue_request() does, or -ENODEV if software must do it. */
int pecc_queue_submit(struct pecc_request *request);

/* aead.c */

int pecc_aeads_register(void);
void pecc_aeads_unregister(void);
int pecc_run_in_software(struct pecc_request *request, u32 flags);

#endif
