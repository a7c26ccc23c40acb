#include "convert.h"

#include <string.h>

/* So limbs of either width are the core's words, byte for byte. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the shim needs a little-endian host");

#define NUMBER_LIMBS (sizeof(pynq_ecc_number) / sizeof(mbedtls_mpi_uint))

static const pynq_ecc_number zero;

bool pynq_ecc_from_mpi(pynq_ecc_number* number, const mbedtls_mpi* mpi) {
  const size_t limbs = mpi->n < NUMBER_LIMBS ? mpi->n : NUMBER_LIMBS;
  *number = zero;
  if (limbs > 0) memcpy(number, mpi->p, limbs * sizeof *mpi->p);
  uint64_t excess = 0;
  for (size_t i = limbs; i < mpi->n; i++) excess |= mpi->p[i];
  return mpi->s > 0 && !pynq_ecc_reveal((uint32_t)((excess | -excess) >> 63));
}

bool pynq_ecc_from_point(pynq_ecc_number* x, pynq_ecc_number* y, const mbedtls_ecp_point* point) {
  return mbedtls_mpi_cmp_int(&point->Z, 1) == 0 && pynq_ecc_from_mpi(x, &point->X) &&
         pynq_ecc_from_mpi(y, &point->Y);
}

void pynq_ecc_from_hash(pynq_ecc_number* number, const pynq_ecc_curve* curve,
                        const unsigned char* hash, size_t length) {
  const size_t used = length < curve->bytes ? length : curve->bytes;
  *number = zero;
  for (size_t i = 0; i < used; i++) ((unsigned char*)number)[i] = hash[used - 1 - i];
}

int pynq_ecc_to_mpi(mbedtls_mpi* mpi, const pynq_ecc_curve* curve, const pynq_ecc_number* number) {
  int ret = mbedtls_mpi_grow(mpi, curve->bytes / sizeof *mpi->p);
  if (ret == 0) ret = mbedtls_mpi_lset(mpi, 0);
  if (ret == 0) memcpy(mpi->p, number, curve->bytes);
  return ret;
}

int pynq_ecc_to_point(mbedtls_ecp_point* point, const pynq_ecc_curve* curve,
                      const pynq_ecc_number* x, const pynq_ecc_number* y) {
  int ret = pynq_ecc_to_mpi(&point->X, curve, x);
  if (ret == 0) ret = pynq_ecc_to_mpi(&point->Y, curve, y);
  if (ret == 0) ret = mbedtls_mpi_lset(&point->Z, 1);
  if (ret != 0) return ret;
  /* mbedTLS writes infinity as (1, 1, 0). */
  const uint32_t infinite = pynq_ecc_equal(x, &zero) & pynq_ecc_equal(y, &zero);
  point->X.p[0] |= infinite;
  point->Y.p[0] |= infinite;
  point->Z.p[0] ^= infinite;
  return 0;
}
