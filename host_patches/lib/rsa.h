/* RSA without padding, on plain bytes. An adapter acts on the decision as policy.h says. */
#ifndef PYNQ_ECC_RSA_H
#define PYNQ_ECC_RSA_H

#include <stddef.h>

#include "policy.h"

/* An unsigned number, least significant byte first, with any number of zeros on top. */
typedef struct {
  const void* bytes;
  size_t length;
} pynq_ecc_integer;

/* A public operation reads only n and e. qinv is 1 / q mod p. */
typedef struct {
  pynq_ecc_integer n, e, p, q, dp, dq, qinv;
} pynq_ecc_rsa_key;

/* `input` and `output` are most significant byte first, as in PKCS #1, and both have the modulus's
 * `length`. They may be one buffer. `output` is written only for USE_RESULT and COMPARE, and then
 * `length` is at most PYNQ_ECC_RSA_MOST_BYTES.
 *
 * Whatever the core cannot be given is left to software under every policy, so the errors for it
 * are software's. The time depends on the lengths, n and e, and on which size fits the primes. */
pynq_ecc_decision pynq_ecc_rsa_public(pynq_ecc_context* context, const pynq_ecc_rsa_key* key,
                                      const uint8_t* input, uint8_t* output, size_t length);

/* BAD_INPUT means that the core's result failed its check, as it does for a key whose parts
 * disagree. If the key is sound, call pynq_ecc_dispute_rsa_refusal(). */
pynq_ecc_decision pynq_ecc_rsa_private(pynq_ecc_context* context, const pynq_ecc_rsa_key* key,
                                       const uint8_t* input, uint8_t* output, size_t length);

/* Treat the core as faulty. Returns PYNQ_ECC_USE_SOFTWARE or PYNQ_ECC_DENY. */
pynq_ecc_decision pynq_ecc_dispute_rsa_refusal(pynq_ecc_context* context);

/* Count and log that software's result is not the core's. */
void pynq_ecc_report_rsa_difference(pynq_ecc_context* context, bool is_private);

/* Count one operation that software did, for any reason. */
void pynq_ecc_count_software_rsa(pynq_ecc_context* context);

#endif
