/* Between mbedTLS's numbers and the core's. The time depends on limb counts, never on values. */
#ifndef PYNQ_ECC_CONVERT_H
#define PYNQ_ECC_CONVERT_H

#include "mbedtls/ecp.h"
#include "number.h"
#include "pynq_ecc_tables.h"

/* Each of these two returns false for what the core could not be given, which mbedTLS rejects too:
 * a negative or oversized number, a point that is not affine. A negative one leaves its magnitude.
 */
bool pynq_ecc_from_mpi(pynq_ecc_number* number, const mbedtls_mpi* mpi);
bool pynq_ecc_from_point(pynq_ecc_number* x, pynq_ecc_number* y, const mbedtls_ecp_point* point);

/* Take as many of a hash's leftmost bytes as the curve has. */
void pynq_ecc_from_hash(pynq_ecc_number* number, const pynq_ecc_curve* curve,
                        const unsigned char* hash, size_t length);

/* These return 0, or mbedTLS's error when memory runs out. (0, 0) is the point at infinity. */
int pynq_ecc_to_mpi(mbedtls_mpi* mpi, const pynq_ecc_curve* curve, const pynq_ecc_number* number);
int pynq_ecc_to_point(mbedtls_ecp_point* point, const pynq_ecc_curve* curve,
                      const pynq_ecc_number* x, const pynq_ecc_number* y);

#endif
