#include "check.h"

#include <string.h>
#include <sys/random.h>

#include "convert.h"
#include "mbedtls/ecdh.h"
#include "mbedtls/ecdsa.h"
#include "start.h"

_Thread_local bool pynq_ecc_is_repeating;

/* mbedTLS's blinding needs a generator, and the hooks are not given one. */
static int system_random(void* unused, unsigned char* bytes, size_t count) {
  (void)unused;
  return getentropy(bytes, count) == 0 ? 0 : MBEDTLS_ERR_ECP_RANDOM_FAILED;
}

/* A generator whose first draw, from which mbedTLS makes its nonce, is the one the core used. */
static int replay_nonce(void* state, unsigned char* bytes, size_t count) {
  const mbedtls_mpi** const pending = state;
  const mbedtls_mpi* const nonce = *pending;
  *pending = NULL;
  return nonce != NULL ? mbedtls_mpi_write_binary(nonce, bytes, count)
                       : system_random(NULL, bytes, count);
}

static bool is_same(const pynq_ecc_number* from_core, const mbedtls_mpi* from_software) {
  pynq_ecc_number number;
  const bool same = pynq_ecc_from_mpi(&number, from_software) &&
                    pynq_ecc_reveal(pynq_ecc_equal(&number, from_core));
  explicit_bzero(&number, sizeof number);
  return same;
}

static bool is_same_point(const pynq_ecc_call* call, mbedtls_ecp_point* point) {
  if (mbedtls_ecp_is_zero(point))
    return is_same(&call->x, &point->Z) && is_same(&call->y, &point->Z);
  return is_same(&call->x, &point->X) && is_same(&call->y, &point->Y);
}

static int conclude(const pynq_ecc_call* call, int ret, bool agreed) {
  pynq_ecc_is_repeating = false;
  if (!agreed) pynq_ecc_report_difference(pynq_ecc_shim(), call);
  return ret;
}

int pynq_ecc_check_mul(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_ecp_point* R,
                       const mbedtls_mpi* m, const mbedtls_ecp_point* P) {
  pynq_ecc_is_repeating = true;
  const int ret = mbedtls_ecp_mul(group, R, m, P, system_random, NULL);
  return conclude(call, ret, ret == 0 && is_same_point(call, R));
}

int pynq_ecc_check_muladd(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_ecp_point* R,
                          const mbedtls_mpi* m, const mbedtls_ecp_point* P, const mbedtls_mpi* n,
                          const mbedtls_ecp_point* Q) {
  pynq_ecc_is_repeating = true;
  const int ret = mbedtls_ecp_muladd(group, R, m, P, n, Q);
  return conclude(call, ret, ret == 0 && is_same_point(call, R));
}

int pynq_ecc_check_ecdh(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_mpi* z,
                        const mbedtls_ecp_point* Q, const mbedtls_mpi* d) {
  pynq_ecc_is_repeating = true;
  const int ret = mbedtls_ecdh_compute_shared(group, z, Q, d, system_random, NULL);
  return conclude(call, ret, ret == 0 && is_same(&call->x, z));
}

int pynq_ecc_check_sign(const pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_mpi* r,
                        mbedtls_mpi* s, const mbedtls_mpi* d, const mbedtls_mpi* k,
                        const unsigned char* hash, size_t hash_length) {
  pynq_ecc_is_repeating = true;
  const int ret = mbedtls_ecdsa_sign(group, r, s, d, hash, hash_length, replay_nonce, &k);
  return conclude(call, ret, ret == 0 && is_same(&call->x, r) && is_same(&call->y, s));
}

int pynq_ecc_check_verify(int verdict, const pynq_ecc_call* call, mbedtls_ecp_group* group,
                          const unsigned char* hash, size_t hash_length, const mbedtls_ecp_point* Q,
                          const mbedtls_mpi* r, const mbedtls_mpi* s) {
  pynq_ecc_is_repeating = true;
  const int ret = mbedtls_ecdsa_verify(group, hash, hash_length, Q, r, s);
  return conclude(call, ret, ret == verdict);
}
