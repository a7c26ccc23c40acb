/* mbedTLS's operations as commands of the core.
 *
 * Errors in the input are always mbedTLS's own: a hook declines what it cannot encode, and asks
 * mbedTLS's checks about whatever the core refuses. So good input is checked once, by the core.
 */
#include "check.h"
#include "convert.h"
#include "mbedtls/error.h"
#include "pynq_ecc_hooks.h"
#include "start.h"

static const pynq_ecc_curve* curve_of(const pynq_ecc_call* call) {
  return &pynq_ecc_curves[call->curve];
}

/* Set the call's curve, and tell whether the core should be offered work on it. */
static bool choose_curve(pynq_ecc_call* call, const mbedtls_ecp_group* group) {
  if (!pynq_ecc_is_enabled(pynq_ecc_shim()) || pynq_ecc_is_repeating) return false;
  switch (group->id) {
    case MBEDTLS_ECP_DP_SECP384R1:
      call->curve = PYNQ_ECC_CURVE_P384;
      return true;
    case MBEDTLS_ECP_DP_SECP256R1:
      call->curve = PYNQ_ECC_CURVE_P256;
      return true;
    case MBEDTLS_ECP_DP_CURVE25519:
      call->curve = PYNQ_ECC_CURVE_CURVE25519;
      return true;
    default:
      return false;
  }
}

static bool choose_nist_curve(pynq_ecc_call* call, const mbedtls_ecp_group* group) {
  return choose_curve(call, group) && call->curve != PYNQ_ECC_CURVE_CURVE25519;
}

static bool is_generator(const pynq_ecc_call* call, const mbedtls_ecp_point* point) {
  pynq_ecc_number x, y;
  return pynq_ecc_from_point(&x, &y, point) &&
         (pynq_ecc_equal(&x, &curve_of(call)->gx) & pynq_ecc_equal(&y, &curve_of(call)->gy));
}

/* The core signs and verifies with the standard generator, which a program is free to replace. */
static bool choose_ecdsa_curve(pynq_ecc_call* call, const mbedtls_ecp_group* group) {
  return choose_nist_curve(call, group) && is_generator(call, &group->G);
}

static int without_core(pynq_ecc_decision decision) {
  return decision == PYNQ_ECC_DENY ? MBEDTLS_ERR_PLATFORM_HW_ACCEL_FAILED : PYNQ_ECC_DECLINED;
}

/* Return what mbedTLS says about input that the core refused. If it has no objection, the core is
 * at fault. */
static int explain_refusal(const pynq_ecc_call* call, int objection) {
  return objection != 0 ? objection : without_core(pynq_ecc_dispute_refusal(pynq_ecc_shim(), call));
}

static int x25519(pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_ecp_point* R,
                  const mbedtls_mpi* m, const mbedtls_ecp_point* P) {
  call->operation = PYNQ_ECC_OP_X25519;
  int ret = mbedtls_ecp_check_pubkey(group, P); /* which rejects every point of low order */
  if (ret != 0) return ret;
  /* mbedTLS drops bit 255 when it parses a point. If a program sets that bit itself, the core would
   * drop it and software would not. */
  if (mbedtls_mpi_get_bit(&P->X, 255) || !pynq_ecc_from_mpi(&call->in.x, &P->X)) {
    return PYNQ_ECC_DECLINED;
  }
  const pynq_ecc_decision decision = pynq_ecc_offload(pynq_ecc_shim(), call);
  if (decision == PYNQ_ECC_BAD_INPUT) return explain_refusal(call, 0);
  if (decision == PYNQ_ECC_COMPARE) return pynq_ecc_check_mul(call, group, R, m, P);
  if (decision != PYNQ_ECC_USE_RESULT) return without_core(decision);
  mbedtls_mpi_free(&R->Y);
  ret = pynq_ecc_to_mpi(&R->X, curve_of(call), &call->x);
  return ret != 0 ? ret : mbedtls_mpi_lset(&R->Z, 1);
}

static int multiply(pynq_ecc_call* call, mbedtls_ecp_group* group, mbedtls_ecp_point* R,
                    const mbedtls_mpi* m, const mbedtls_ecp_point* P) {
  /* mbedTLS has checked m's size. On Curve25519 it ignores the sign, and so does this. */
  pynq_ecc_from_mpi(&call->in.scalar, m);
  if (call->curve == PYNQ_ECC_CURVE_CURVE25519) return x25519(call, group, R, m, P);
  if (!pynq_ecc_from_point(&call->in.x, &call->in.y, P)) return MBEDTLS_ERR_ECP_INVALID_KEY;
  call->operation = is_generator(call, P) ? PYNQ_ECC_OP_MULTIPLY_BASE : PYNQ_ECC_OP_MULTIPLY;
  const pynq_ecc_decision decision = pynq_ecc_offload(pynq_ecc_shim(), call);
  if (decision == PYNQ_ECC_BAD_INPUT)
    return explain_refusal(call, mbedtls_ecp_check_pubkey(group, P));
  if (decision == PYNQ_ECC_COMPARE) return pynq_ecc_check_mul(call, group, R, m, P);
  if (decision != PYNQ_ECC_USE_RESULT) return without_core(decision);
  return pynq_ecc_to_point(R, curve_of(call), &call->x, &call->y);
}

/* Whatever another hook declines comes here for its multiplications, so software is counted here.
 */
int pynq_ecc_mul(mbedtls_ecp_group* group, mbedtls_ecp_point* R, const mbedtls_mpi* m,
                 const mbedtls_ecp_point* P) {
  PYNQ_ECC_WIPED_CALL call = {0};
  const bool offered = choose_curve(&call, group);
  const int ret = offered ? multiply(&call, group, R, m, P) : PYNQ_ECC_DECLINED;
  if (ret == PYNQ_ECC_DECLINED) pynq_ecc_count_software(pynq_ecc_shim(), 1, offered);
  return ret;
}

/* mbedTLS's muladd takes factors in -1..n-1. */
static bool encode_factor(pynq_ecc_number* factor, const pynq_ecc_curve* curve,
                          const mbedtls_mpi* m) {
  if (pynq_ecc_from_mpi(factor, m)) return pynq_ecc_reveal(pynq_ecc_below(factor, &curve->n));
  if (m->s > 0) return false;
  const bool is_minus_one = pynq_ecc_reveal(pynq_ecc_equal(factor, &(pynq_ecc_number){{1}})) &&
                            mbedtls_mpi_cmp_int(m, -1) == 0;
  *factor = curve->n;
  factor->word[0] -= 1; /* n is odd, so nothing is borrowed */
  return is_minus_one;
}

int pynq_ecc_muladd(mbedtls_ecp_group* group, mbedtls_ecp_point* R, const mbedtls_mpi* m,
                    const mbedtls_ecp_point* P, const mbedtls_mpi* n, const mbedtls_ecp_point* Q) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_MULADD};
  if (!choose_nist_curve(&call, group) || !encode_factor(&call.in.scalar, curve_of(&call), m) ||
      !encode_factor(&call.in.scalar2, curve_of(&call), n) ||
      !pynq_ecc_from_point(&call.in.x, &call.in.y, P) ||
      !pynq_ecc_from_point(&call.in.x2, &call.in.y2, Q)) {
    return PYNQ_ECC_DECLINED;
  }
  const pynq_ecc_decision decision = pynq_ecc_offload(pynq_ecc_shim(), &call);
  if (decision == PYNQ_ECC_BAD_INPUT) {
    const int objection = mbedtls_ecp_check_pubkey(group, P);
    return explain_refusal(&call, objection != 0 ? objection : mbedtls_ecp_check_pubkey(group, Q));
  }
  if (decision == PYNQ_ECC_COMPARE) return pynq_ecc_check_muladd(&call, group, R, m, P, n, Q);
  if (decision != PYNQ_ECC_USE_RESULT) return without_core(decision);
  return pynq_ecc_to_point(R, curve_of(&call), &call.x, &call.y);
}

int pynq_ecc_ecdh(mbedtls_ecp_group* group, mbedtls_mpi* z, const mbedtls_ecp_point* Q,
                  const mbedtls_mpi* d) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_ECDH};
  if (!choose_nist_curve(&call, group) || !pynq_ecc_from_mpi(&call.in.scalar, d) ||
      !pynq_ecc_from_point(&call.in.x, &call.in.y, Q)) {
    return PYNQ_ECC_DECLINED;
  }
  const pynq_ecc_decision decision = pynq_ecc_offload(pynq_ecc_shim(), &call);
  if (decision == PYNQ_ECC_BAD_INPUT) {
    /* The point first: a peer can send a bad one, and mbedTLS's check of a key branches on it. */
    const int objection = mbedtls_ecp_check_pubkey(group, Q);
    return explain_refusal(&call, objection != 0 ? objection : mbedtls_ecp_check_privkey(group, d));
  }
  if (decision == PYNQ_ECC_COMPARE) return pynq_ecc_check_ecdh(&call, group, z, Q, d);
  if (decision != PYNQ_ECC_USE_RESULT) return without_core(decision);
  return pynq_ecc_to_mpi(z, curve_of(&call), &call.x);
}

int pynq_ecc_sign(mbedtls_ecp_group* group, mbedtls_mpi* r, mbedtls_mpi* s, const mbedtls_mpi* d,
                  const mbedtls_mpi* k, const unsigned char* hash, size_t hash_length) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_SIGN};
  if (!choose_ecdsa_curve(&call, group) || !pynq_ecc_from_mpi(&call.in.scalar, d) ||
      !pynq_ecc_from_mpi(&call.in.scalar2, k)) {
    return PYNQ_ECC_DECLINED;
  }
  pynq_ecc_from_hash(&call.in.digest, curve_of(&call), hash, hash_length);
  const pynq_ecc_decision decision = pynq_ecc_offload(pynq_ecc_shim(), &call);
  if (decision == PYNQ_ECC_BAD_INPUT) {
    /* If r or s is zero, mbedTLS finds the same and draws its next nonce. */
    return call.status == PYNQ_ECC_STATUS_ZERO_RESULT ? PYNQ_ECC_DECLINED
                                                      : explain_refusal(&call, 0);
  }
  if (decision == PYNQ_ECC_COMPARE)
    return pynq_ecc_check_sign(&call, group, r, s, d, k, hash, hash_length);
  if (decision != PYNQ_ECC_USE_RESULT) return without_core(decision);
  const int ret = pynq_ecc_to_mpi(r, curve_of(&call), &call.x);
  return ret != 0 ? ret : pynq_ecc_to_mpi(s, curve_of(&call), &call.y);
}

int pynq_ecc_verify(mbedtls_ecp_group* group, const unsigned char* hash, size_t hash_length,
                    const mbedtls_ecp_point* Q, const mbedtls_mpi* r, const mbedtls_mpi* s) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_VERIFY};
  if (!choose_ecdsa_curve(&call, group) || !pynq_ecc_from_point(&call.in.x, &call.in.y, Q) ||
      !pynq_ecc_from_mpi(&call.in.scalar, r) || !pynq_ecc_from_mpi(&call.in.scalar2, s)) {
    return PYNQ_ECC_DECLINED;
  }
  pynq_ecc_from_hash(&call.in.digest, curve_of(&call), hash, hash_length);
  const pynq_ecc_decision decision = pynq_ecc_offload(pynq_ecc_shim(), &call);
  if (decision == PYNQ_ECC_BAD_INPUT)
    return explain_refusal(&call, mbedtls_ecp_check_pubkey(group, Q));
  if (decision != PYNQ_ECC_USE_RESULT && decision != PYNQ_ECC_COMPARE)
    return without_core(decision);
  const bool valid = pynq_ecc_reveal(pynq_ecc_equal(&call.x, &call.in.scalar));
  const int verdict = valid ? 0 : MBEDTLS_ERR_ECP_VERIFY_FAILED;
  if (decision == PYNQ_ECC_USE_RESULT) return verdict;
  return pynq_ecc_check_verify(verdict, &call, group, hash, hash_length, Q, r, s);
}
