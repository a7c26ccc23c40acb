/* Errors in the input are always OpenSSL's own: what the core could refuse is left to software.
 * An EC_KEY's point is on its curve, so a refusal is the core's fault. */
#include "ec_method.h"

#include <openssl/obj_mac.h>
#include <pthread.h>

#include "convert.h"
#include "start.h"

static EC_KEY_METHOD* method;

static struct {
  int (*generate)(EC_KEY*);
  int (*agree)(unsigned char**, size_t*, const EC_POINT*, const EC_KEY*);
  ECDSA_SIG* (*sign)(const unsigned char*, int, const BIGNUM*, const BIGNUM*, EC_KEY*);
  int (*verify)(const unsigned char*, int, const ECDSA_SIG*, EC_KEY*);
} software;

static int curve_name(const EC_KEY* key) {
  const EC_GROUP* const group = EC_KEY_get0_group(key);
  return group != NULL ? EC_GROUP_get_curve_name(group) : NID_undef;
}

bool pynq_ecc_is_on_a_core_curve(const EC_KEY* key) {
  return curve_name(key) == NID_secp384r1 || curve_name(key) == NID_X9_62_prime256v1;
}

/* Set the call's curve, and tell whether the core should be offered work on it. */
static bool choose_curve(pynq_ecc_call* call, const EC_KEY* key) {
  call->curve = curve_name(key) == NID_secp384r1 ? PYNQ_ECC_CURVE_P384 : PYNQ_ECC_CURVE_P256;
  return pynq_ecc_is_on_a_core_curve(key) && pynq_ecc_is_enabled(pynq_ecc_provider());
}

static const pynq_ecc_curve* curve_of(const pynq_ecc_call* call) {
  return &pynq_ecc_curves[call->curve];
}

static bool take_private_key(pynq_ecc_call* call, const EC_KEY* key) {
  return pynq_ecc_from_secret_bn(&call->in.scalar, EC_KEY_get0_private_key(key)) &&
         pynq_ecc_is_scalar(&call->in.scalar, curve_of(call));
}

/* Offload a call if it is `offered`, and count the multiplications that are left to software. */
static pynq_ecc_decision decide(pynq_ecc_call* call, bool offered) {
  pynq_ecc_context* const context = pynq_ecc_provider();
  pynq_ecc_decision decision = offered ? pynq_ecc_offload(context, call) : PYNQ_ECC_USE_SOFTWARE;
  if (decision == PYNQ_ECC_BAD_INPUT) {
    /* If r or s is zero, software draws another nonce. */
    const bool is_unlucky =
        call->operation == PYNQ_ECC_OP_SIGN && call->status == PYNQ_ECC_STATUS_ZERO_RESULT;
    decision = is_unlucky ? PYNQ_ECC_USE_SOFTWARE : pynq_ecc_dispute_refusal(context, call);
  }
  if (decision == PYNQ_ECC_USE_SOFTWARE || decision == PYNQ_ECC_COMPARE) {
    pynq_ecc_count_software(context, call->operation == PYNQ_ECC_OP_VERIFY ? 2 : 1, offered);
  }
  return decision;
}

static void compare(const pynq_ecc_call* call, bool agreed) {
  if (!agreed) pynq_ecc_report_difference(pynq_ecc_provider(), call);
}

static bool set_point(EC_POINT* point, const EC_GROUP* group, pynq_ecc_call* call) {
  BIGNUM *const x = pynq_ecc_to_bn(&call->x), *const y = pynq_ecc_to_bn(&call->y);
  const bool set =
      x != NULL && y != NULL && EC_POINT_set_affine_coordinates(group, point, x, y, NULL);
  BN_free(x);
  BN_free(y);
  return set;
}

static bool is_the_result(const pynq_ecc_call* call, const EC_GROUP* group, const EC_POINT* point) {
  pynq_ecc_number x, y;
  return pynq_ecc_from_point(&x, &y, group, point) && pynq_ecc_is_same(&x, &call->x) &&
         pynq_ecc_is_same(&y, &call->y);
}

static int generate(EC_KEY* key) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_MULTIPLY_BASE};
  const bool offered = choose_curve(&call, key);
  if (offered && !pynq_ecc_draw_scalar(&call.in.scalar, &call)) return 0;
  const pynq_ecc_decision decision = decide(&call, offered);
  if (!pynq_ecc_has_answered(decision))
    return !pynq_ecc_is_denied(decision) && software.generate(key);

  const EC_GROUP* const group = EC_KEY_get0_group(key);
  BIGNUM* const secret = pynq_ecc_to_secret_bn(&call.in.scalar);
  EC_POINT* const point = EC_POINT_new(group);
  bool made = secret != NULL && point != NULL;
  if (decision == PYNQ_ECC_COMPARE) {
    made = made && EC_POINT_mul(group, point, secret, NULL, NULL, NULL);
    compare(&call, made && is_the_result(&call, group, point));
  } else {
    made = made && set_point(point, group, &call);
  }
  made = made && EC_KEY_set_private_key(key, secret) && EC_KEY_set_public_key(key, point);
  BN_clear_free(secret);
  EC_POINT_free(point);
  return made;
}

static int agree(unsigned char** secret, size_t* length, const EC_POINT* peer, const EC_KEY* key) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_ECDH};
  const pynq_ecc_decision decision =
      decide(&call, choose_curve(&call, key) && take_private_key(&call, key) &&
                        pynq_ecc_from_point(&call.in.x, &call.in.y, EC_KEY_get0_group(key), peer));
  if (pynq_ecc_is_denied(decision)) return 0;
  if (decision == PYNQ_ECC_USE_RESULT) {
    *length = curve_of(&call)->bytes;
    *secret = OPENSSL_malloc(*length);
    if (*secret != NULL) pynq_ecc_to_bytes(*secret, curve_of(&call), &call.x);
    return *secret != NULL;
  }
  const int agreed = software.agree(secret, length, peer, key);
  if (decision == PYNQ_ECC_COMPARE) {
    if (agreed) pynq_ecc_from_digest(&call.y, curve_of(&call), *secret, *length);
    compare(&call, agreed && pynq_ecc_is_same(&call.x, &call.y));
  }
  return agreed;
}

/* OpenSSL takes a nonce k only as r and 1/k. */
static ECDSA_SIG* sign_with_the_calls_nonce(pynq_ecc_call* call, const unsigned char* digest,
                                            int length, EC_KEY* key) {
  const EC_GROUP* const group = EC_KEY_get0_group(key);
  const BIGNUM* const order = EC_GROUP_get0_order(group);
  BIGNUM* const nonce = pynq_ecc_to_secret_bn(&call->in.scalar2);
  BIGNUM *const r = BN_new(), *const inverse = BN_secure_new();
  EC_POINT* const point = EC_POINT_new(group);
  BN_CTX* const scratch = BN_CTX_secure_new();
  const bool prepared = nonce != NULL && r != NULL && inverse != NULL && point != NULL &&
                        scratch != NULL && EC_POINT_mul(group, point, nonce, NULL, NULL, NULL) &&
                        EC_POINT_get_affine_coordinates(group, point, r, NULL, scratch) &&
                        BN_nnmod(r, r, order, scratch) &&
                        BN_mod_inverse(inverse, nonce, order, scratch) != NULL;
  ECDSA_SIG* const signature = prepared ? software.sign(digest, length, inverse, r, key) : NULL;
  BN_clear_free(nonce);
  BN_clear_free(inverse);
  BN_free(r);
  EC_POINT_clear_free(point);
  BN_CTX_free(scratch);
  return signature;
}

static ECDSA_SIG* to_signature(pynq_ecc_call* call) {
  BIGNUM *const r = pynq_ecc_to_bn(&call->x), *const s = pynq_ecc_to_bn(&call->y);
  ECDSA_SIG* const signature = ECDSA_SIG_new();
  if (signature != NULL && ECDSA_SIG_set0(signature, r, s)) return signature;
  BN_free(r);
  BN_free(s);
  ECDSA_SIG_free(signature);
  return NULL;
}

static ECDSA_SIG* sign(const unsigned char* digest, int length, const BIGNUM* given_inverse,
                       const BIGNUM* given_r, EC_KEY* key) {
  PYNQ_ECC_WIPED_CALL call = {.operation = PYNQ_ECC_OP_SIGN};
  const bool offered = choose_curve(&call, key) && length >= 0 && given_inverse == NULL &&
                       take_private_key(&call, key);
  if (offered) {
    pynq_ecc_from_digest(&call.in.digest, curve_of(&call), digest, (size_t)length);
    if (!pynq_ecc_draw_scalar(&call.in.scalar2, &call)) return NULL;
  }
  const pynq_ecc_decision decision = decide(&call, offered);
  if (pynq_ecc_is_denied(decision)) return NULL;
  if (decision == PYNQ_ECC_USE_RESULT) return to_signature(&call);
  if (decision != PYNQ_ECC_COMPARE)
    return software.sign(digest, length, given_inverse, given_r, key);
  ECDSA_SIG* const signature = sign_with_the_calls_nonce(&call, digest, length, key);
  compare(&call, signature != NULL &&
                     pynq_ecc_is_same_as_bn(&call.x, ECDSA_SIG_get0_r(signature)) &&
                     pynq_ecc_is_same_as_bn(&call.y, ECDSA_SIG_get0_s(signature)));
  return signature;
}

static bool take_signature(pynq_ecc_call* call, const ECDSA_SIG* signature) {
  return signature != NULL && pynq_ecc_from_bn(&call->in.scalar, ECDSA_SIG_get0_r(signature)) &&
         pynq_ecc_from_bn(&call->in.scalar2, ECDSA_SIG_get0_s(signature)) &&
         pynq_ecc_is_scalar(&call->in.scalar, curve_of(call)) &&
         pynq_ecc_is_scalar(&call->in.scalar2, curve_of(call));
}

/* Returns 1 for a good signature, 0 for a bad one, and -1 for an error. */
static int verify(const unsigned char* digest, int length, const ECDSA_SIG* signature,
                  EC_KEY* key) {
  pynq_ecc_call call = {.operation = PYNQ_ECC_OP_VERIFY};
  const bool offered = choose_curve(&call, key);
  if (offered) {
    if (length < 0 || !take_signature(&call, signature) ||
        !pynq_ecc_from_point(&call.in.x, &call.in.y, EC_KEY_get0_group(key),
                             EC_KEY_get0_public_key(key))) {
      /* Not counted, or any peer could make it seem that the work is done in software. */
      return software.verify(digest, length, signature, key);
    }
    pynq_ecc_from_digest(&call.in.digest, curve_of(&call), digest, (size_t)length);
  }
  const pynq_ecc_decision decision = decide(&call, offered);
  if (pynq_ecc_is_denied(decision)) return -1;
  const bool is_good = pynq_ecc_is_same(&call.x, &call.in.scalar);
  if (decision == PYNQ_ECC_USE_RESULT) return is_good;
  const int verdict = software.verify(digest, length, signature, key);
  if (decision == PYNQ_ECC_COMPARE) compare(&call, is_good == (verdict == 1));
  return verdict;
}

static void make_method(void) {
  method = EC_KEY_METHOD_new(EC_KEY_OpenSSL());
  if (method == NULL) return;
  int (*sign_to_der)(int, const unsigned char*, int, unsigned char*, unsigned*, const BIGNUM*,
                     const BIGNUM*, EC_KEY*);
  int (*prepare_nonce)(EC_KEY*, BN_CTX*, BIGNUM**, BIGNUM**);
  int (*verify_der)(int, const unsigned char*, int, const unsigned char*, int, EC_KEY*);
  EC_KEY_METHOD_get_keygen(method, &software.generate);
  EC_KEY_METHOD_set_keygen(method, generate);
  EC_KEY_METHOD_get_compute_key(method, &software.agree);
  EC_KEY_METHOD_set_compute_key(method, agree);
  EC_KEY_METHOD_get_sign(method, &sign_to_der, &prepare_nonce, &software.sign);
  EC_KEY_METHOD_set_sign(method, sign_to_der, prepare_nonce, sign);
  EC_KEY_METHOD_get_verify(method, &verify_der, &software.verify);
  EC_KEY_METHOD_set_verify(method, verify_der, verify);
}

const EC_KEY_METHOD* pynq_ecc_ec_method(void) {
  static pthread_once_t made = PTHREAD_ONCE_INIT;
  pthread_once(&made, make_method);
  return method;
}
