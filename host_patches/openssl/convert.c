#include "convert.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <string.h>
#include <sys/random.h>

/* So OpenSSL's little-endian bytes are the core's words. */
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the provider needs a little-endian host");

static const pynq_ecc_number zero;

bool pynq_ecc_from_bn(pynq_ecc_number* number, const BIGNUM* value) {
  return value != NULL && !BN_is_negative(value) &&
         BN_bn2lebinpad(value, (unsigned char*)number, sizeof *number) >= 0;
}

bool pynq_ecc_from_secret_bn(pynq_ecc_number* number, const BIGNUM* value) {
  const bool fits = pynq_ecc_from_bn(number, value);
  PYNQ_ECC_MARK_SECRET(*number);
  return fits;
}

bool pynq_ecc_from_point(pynq_ecc_number* x, pynq_ecc_number* y, const EC_GROUP* group,
                         const EC_POINT* point) {
  if (point == NULL || EC_POINT_is_at_infinity(group, point)) return false;
  BIGNUM *const big_x = BN_new(), *const big_y = BN_new(), *const z = BN_new();
  /* On P-256, asking for affine coordinates costs an inversion even if z is 1, as it nearly
   * always is. */
  const bool converted =
      big_x != NULL && big_y != NULL && z != NULL &&
      EC_POINT_get_Jprojective_coordinates_GFp(group, point, big_x, big_y, z, NULL) &&
      (BN_is_one(z) || EC_POINT_get_affine_coordinates(group, point, big_x, big_y, NULL)) &&
      pynq_ecc_from_bn(x, big_x) && pynq_ecc_from_bn(y, big_y);
  BN_free(big_x);
  BN_free(big_y);
  BN_free(z);
  return converted;
}

void pynq_ecc_from_digest(pynq_ecc_number* number, const pynq_ecc_curve* curve,
                          const unsigned char* digest, size_t length) {
  const size_t used = length < curve->bytes ? length : curve->bytes;
  *number = zero;
  for (size_t i = 0; i < used; i++) ((unsigned char*)number)[i] = digest[used - 1 - i];
}

BIGNUM* pynq_ecc_to_bn(pynq_ecc_number* number) {
  PYNQ_ECC_MARK_PUBLIC(*number);
  return BN_lebin2bn((const unsigned char*)number, sizeof *number, NULL);
}

BIGNUM* pynq_ecc_to_secret_bn(pynq_ecc_number* number) {
  BIGNUM* const value = BN_secure_new();
  if (value == NULL) return NULL;
  BN_set_flags(value, BN_FLG_CONSTTIME);
  PYNQ_ECC_MARK_PUBLIC(*number);
  if (BN_lebin2bn((const unsigned char*)number, sizeof *number, value) != NULL) return value;
  BN_clear_free(value);
  return NULL;
}

void pynq_ecc_to_bytes(unsigned char* bytes, const pynq_ecc_curve* curve,
                       const pynq_ecc_number* number) {
  for (size_t i = 0; i < curve->bytes; i++) {
    bytes[i] = ((const unsigned char*)number)[curve->bytes - 1 - i];
    PYNQ_ECC_MARK_PUBLIC(bytes[i]);
  }
}

bool pynq_ecc_is_same(const pynq_ecc_number* a, const pynq_ecc_number* b) {
  return pynq_ecc_reveal(pynq_ecc_equal(a, b));
}

bool pynq_ecc_is_same_as_bn(const pynq_ecc_number* number, const BIGNUM* value) {
  pynq_ecc_number other;
  return pynq_ecc_from_bn(&other, value) && pynq_ecc_is_same(number, &other);
}

bool pynq_ecc_is_scalar(const pynq_ecc_number* number, const pynq_ecc_curve* curve) {
  return pynq_ecc_reveal(pynq_ecc_below(&zero, number) & pynq_ecc_below(number, &curve->n));
}

bool pynq_ecc_draw_bytes(void* bytes, size_t count) {
  if (getentropy(bytes, count) == 0) return true;
  ERR_raise_data(ERR_LIB_SYS, errno, "pynq-ecc: calling getentropy()");
  return false;
}

bool pynq_ecc_draw_scalar(pynq_ecc_number* scalar, const pynq_ecc_call* call) {
  const pynq_ecc_curve* const curve = &pynq_ecc_curves[call->curve];
  unsigned char bytes[SHA512_DIGEST_LENGTH];
  SHA512_CTX hash;
  bool drawn;
  do {
    drawn = pynq_ecc_draw_bytes(bytes, sizeof bytes);
    if (!drawn) break;
    PYNQ_ECC_MARK_SECRET(bytes);
    SHA512_Init(&hash);
    SHA512_Update(&hash, bytes, sizeof bytes);
    SHA512_Update(&hash, &call->in.scalar, sizeof call->in.scalar);
    SHA512_Update(&hash, &call->in.digest, sizeof call->in.digest);
    SHA512_Final(bytes, &hash);
    pynq_ecc_from_digest(scalar, curve, bytes, sizeof bytes);
  } while (!pynq_ecc_is_scalar(scalar, curve));
  PYNQ_ECC_WIPE(bytes);
  PYNQ_ECC_WIPE(hash);
  return drawn;
}
