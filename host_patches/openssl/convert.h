/* Between OpenSSL's numbers and the core's, and new secret numbers.
 *
 * OpenSSL's own code is outside the check for branches on secrets, so a secret is marked as one
 * from the moment that OpenSSL has given it up, until OpenSSL is given it. */
#ifndef PYNQ_ECC_PROVIDER_CONVERT_H
#define PYNQ_ECC_PROVIDER_CONVERT_H

#include <openssl/ec.h>

#include "call.h"

/* These return false for NULL, and for what the core's numbers cannot hold. */
bool pynq_ecc_from_bn(pynq_ecc_number* number, const BIGNUM* value);
bool pynq_ecc_from_secret_bn(pynq_ecc_number* number, const BIGNUM* value);
bool pynq_ecc_from_point(pynq_ecc_number* x, pynq_ecc_number* y, const EC_GROUP* group,
                         const EC_POINT* point);

/* Take as many of the leftmost bytes as the curve has. */
void pynq_ecc_from_digest(pynq_ecc_number* number, const pynq_ecc_curve* curve,
                          const unsigned char* digest, size_t length);

/* These return NULL without memory. */
BIGNUM* pynq_ecc_to_bn(pynq_ecc_number* number);
BIGNUM* pynq_ecc_to_secret_bn(pynq_ecc_number* number);

/* Write the curve's count of bytes, the most significant first. */
void pynq_ecc_to_bytes(unsigned char* bytes, const pynq_ecc_curve* curve,
                       const pynq_ecc_number* number);

bool pynq_ecc_is_same(const pynq_ecc_number* a, const pynq_ecc_number* b);
bool pynq_ecc_is_same_as_bn(const pynq_ecc_number* number, const BIGNUM* value);

/* Tell whether it is in 1..n-1. */
bool pynq_ecc_is_scalar(const pynq_ecc_number* number, const pynq_ecc_curve* curve);

/* Draw a scalar from the kernel's randomness, hashed with the operands so far. As in OpenSSL, a
 * nonce then differs from digest to digest even if the randomness should repeat. */
bool pynq_ecc_draw_scalar(pynq_ecc_number* scalar, const pynq_ecc_call* call);

/* Fill the bytes from the kernel, or say why not in OpenSSL's queue of errors. */
bool pynq_ecc_draw_bytes(void* bytes, size_t count);

#endif
