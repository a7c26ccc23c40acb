// SPDX-License-Identifier: Apache-2.0 OR GPL-2.0-only
/*
 * What no simulation shows: that the engine sees what is still in each
 * processor's cache, and that its writes replace just the right bytes there.
 */
#include <linux/cpu.h>
#include <linux/workqueue.h>

#include "engine.h"

/* One for each place in a Cortex-A9's cache line. */
#define ROUNDS 32
#define AREA_BYTES 256

enum {
	KEY_AT = PYNQ_ECC_RING_BYTES,
	TAG_AT = KEY_AT + 32,
	PLAIN_AT = KEY_AT + 64,
	SEALED_AT = PLAIN_AT + AREA_BYTES,
	OPENED_AT = SEALED_AT + AREA_BYTES,
	END = OPENED_AT + AREA_BYTES,
};

static bool succeeds(pynq_ecc_port *port, const pynq_ecc_descriptor *descriptor)
{
	pynq_ecc_slot slot = pynq_ecc_submit(&port->ring, descriptor);

	pynq_ecc_ring_doorbell(&port->ring);
	return port->wait(port->context, slot) &&
	       pynq_ecc_status_in(slot) == pynq_ecc_success_of(descriptor->opens);
}

static bool surrounds(const u8 *area, u32 begin, u32 end, u8 filler)
{
	return !memchr_inv(area, filler, begin) &&
	       !memchr_inv(area + end, filler, AREA_BYTES - end);
}

/* Every line that the engine reads or writes has just been written here, and so is dirty. */
static bool survives_round_trip(pynq_ecc_port *port, unsigned int round)
{
	u32 begin = round, bytes = 25 + 5 * round;
	u8 *memory = port->memory, filler = ~round;
	pynq_ecc_descriptor descriptor = {
		.cipher = round % 2 ? PYNQ_ECC_CIPHER_AES_256_GCM :
				      PYNQ_ECC_CIPHER_CHACHA20_POLY1305,
		.text_bytes = bytes,
		.key = KEY_AT,
		.nonce = KEY_AT,
		.tag = TAG_AT,
		.source = PLAIN_AT,
		.destination = SEALED_AT + begin,
	};

	memset(memory + KEY_AT, filler, END - KEY_AT);
	for (u32 i = 0; i < bytes; i++)
		memory[PLAIN_AT + i] = round + i;
	if (!succeeds(port, &descriptor))
		return false;
	descriptor.opens = true;
	descriptor.source = SEALED_AT + begin;
	descriptor.destination = OPENED_AT + begin;
	return succeeds(port, &descriptor) &&
	       !memcmp(memory + OPENED_AT + begin, memory + PLAIN_AT, bytes) &&
	       surrounds(memory + SEALED_AT, begin, begin + bytes, filler) &&
	       surrounds(memory + OPENED_AT, begin, begin + bytes, filler);
}

static long test_here(void *port)
{
	for (unsigned int round = 0; round < ROUNDS; round++) {
		if (!survives_round_trip(port, round)) {
			dev_err(pecc.dev, "the engine is not coherent with the processor's cache\n");
			return -EIO;
		}
	}
	if (!pynq_ecc_passes_packet_test(port)) {
		dev_err(pecc.dev, "the engine failed its known-answer test\n");
		return -EIO;
	}
	return 0;
}

int pecc_selftest(struct pecc_channel *channel)
{
	long interrupts = atomic_long_read(&pecc.interrupts), error = 0;
	unsigned int cpu;

	cpus_read_lock();
	for_each_online_cpu(cpu) {
		if (!error)
			error = work_on_cpu(cpu, test_here, &channel->port);
	}
	cpus_read_unlock();
	if (!error && atomic_long_read(&pecc.interrupts) == interrupts) {
		dev_err(pecc.dev, "the engine's interrupt does not arrive\n");
		return -EIO;
	}
	return error;
}
