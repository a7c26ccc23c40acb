/* The default provider adds and checks PSS, OAEP and TLS's padding itself, and asks the method for
 * the bare operation. So the only padding here is that of PKCS #1 v1.5 signatures.
 *
 * The method's `mod_exp` would catch every padding, but comes after a blinding that the ARM would
 * pay for, and that the core does itself. */
#include "rsa_method.h"

#include <openssl/err.h>
#include <pthread.h>
#include <string.h>

#include "rsa.h"
#include "start.h"

/* Returns the length of the output, or -1. */
typedef int operation(int length, const unsigned char* from, unsigned char* to, RSA*, int padding);

typedef uint8_t block[PYNQ_ECC_RSA_MOST_BYTES];

typedef struct {
  block n, e, p, q, dp, dq, qinv;
} key_bytes;

static RSA_METHOD* method;

static struct {
  operation *sign, *verify, *encrypt, *decrypt;
} software;

static bool take(pynq_ecc_integer* number, block bytes, const BIGNUM* value, int length) {
  *number = (pynq_ecc_integer){bytes, (size_t)length};
  return value != NULL && !BN_is_negative(value) && BN_bn2lebinpad(value, bytes, length) >= 0;
}

static bool take_secret(pynq_ecc_integer* number, block bytes, const BIGNUM* value, int length) {
  const bool taken = take(number, bytes, value, length);
  PYNQ_ECC_MARK_SECRET(*(block*)bytes);
  return taken;
}

static bool take_private_parts(pynq_ecc_rsa_key* key, key_bytes* bytes, const RSA* rsa) {
  const int length = RSA_size(rsa);
  return RSA_get_multi_prime_extra_count(rsa) == 0 &&
         take_secret(&key->p, bytes->p, RSA_get0_p(rsa), length) &&
         take_secret(&key->q, bytes->q, RSA_get0_q(rsa), length) &&
         take_secret(&key->dp, bytes->dp, RSA_get0_dmp1(rsa), length) &&
         take_secret(&key->dq, bytes->dq, RSA_get0_dmq1(rsa), length) &&
         take_secret(&key->qinv, bytes->qinv, RSA_get0_iqmp(rsa), length);
}

static bool is_sound(const RSA* rsa) {
  ERR_set_mark();
  const bool sound = RSA_check_key(rsa) == 1;
  ERR_pop_to_mark();
  return sound;
}

static pynq_ecc_decision offload(const RSA* rsa, bool is_private, const uint8_t* input,
                                 block result) {
  pynq_ecc_context* const context = pynq_ecc_provider();
  const int length = RSA_size(rsa);
  pynq_ecc_rsa_key key = {0};
  key_bytes bytes;
  pynq_ecc_decision decision = PYNQ_ECC_USE_SOFTWARE;
  if (take(&key.n, bytes.n, RSA_get0_n(rsa), length) &&
      take(&key.e, bytes.e, RSA_get0_e(rsa), length) &&
      (!is_private || take_private_parts(&key, &bytes, rsa))) {
    decision = (is_private ? pynq_ecc_rsa_private : pynq_ecc_rsa_public)(context, &key, input,
                                                                         result, (size_t)length);
  }
  PYNQ_ECC_WIPE(bytes);
  if (decision != PYNQ_ECC_BAD_INPUT) return decision;
  /* With a key whose parts disagree, OpenSSL falls back to its whole exponent. */
  return is_sound(rsa) ? pynq_ecc_dispute_rsa_refusal(context) : PYNQ_ECC_USE_SOFTWARE;
}

/* A failure is not counted, or any peer could make it seem that the work is done in software. */
static int counted(int outcome) {
  if (outcome >= 0) pynq_ecc_count_software_rsa(pynq_ecc_provider());
  return outcome;
}

static bool is_offered(const RSA* rsa) {
  return pynq_ecc_is_enabled(pynq_ecc_provider()) && RSA_size(rsa) <= (int)sizeof(block);
}

/* Run an operation on the core if it is bare, and otherwise in software. */
static int run(operation* in_software, int length, const unsigned char* from, unsigned char* to,
               RSA* rsa, int padding) {
  if (padding != RSA_NO_PADDING || !is_offered(rsa) || length != RSA_size(rsa)) {
    return counted(in_software(length, from, to, rsa, padding));
  }
  const bool is_private = in_software == software.sign || in_software == software.decrypt;
  block result;
  const pynq_ecc_decision decision = offload(rsa, is_private, from, result);
  PYNQ_ECC_MARK_PUBLIC(result);
  int outcome = -1;
  if (decision == PYNQ_ECC_USE_RESULT) {
    memcpy(to, result, (size_t)length);
    outcome = length;
  } else if (!pynq_ecc_is_denied(decision)) {
    outcome = counted(in_software(length, from, to, rsa, padding));
  }
  if (decision == PYNQ_ECC_COMPARE &&
      (outcome != length || CRYPTO_memcmp(to, result, (size_t)length) != 0)) {
    pynq_ecc_report_rsa_difference(pynq_ecc_provider(), is_private);
  }
  PYNQ_ECC_WIPE(result);
  return outcome;
}

static int sign(int length, const unsigned char* from, unsigned char* to, RSA* rsa, int padding) {
  if (padding != RSA_PKCS1_PADDING || !is_offered(rsa)) {
    return run(software.sign, length, from, to, rsa, padding);
  }
  block padded;
  const int size = RSA_size(rsa);
  const int outcome = RSA_padding_add_PKCS1_type_1(padded, size, from, length) > 0
                          ? run(software.sign, size, padded, to, rsa, RSA_NO_PADDING)
                          : -1;
  PYNQ_ECC_WIPE(padded);
  return outcome;
}

static int verify(int length, const unsigned char* from, unsigned char* to, RSA* rsa, int padding) {
  if (padding != RSA_PKCS1_PADDING || !is_offered(rsa)) {
    return run(software.verify, length, from, to, rsa, padding);
  }
  block padded;
  const int size = run(software.verify, length, from, padded, rsa, RSA_NO_PADDING);
  if (size < 0) return -1;
  const int outcome = RSA_padding_check_PKCS1_type_1(to, size, padded, size, size);
  if (outcome < 0) ERR_raise(ERR_LIB_RSA, RSA_R_PADDING_CHECK_FAILED);
  return outcome;
}

static int encrypt(int length, const unsigned char* from, unsigned char* to, RSA* rsa,
                   int padding) {
  return run(software.encrypt, length, from, to, rsa, padding);
}

static int decrypt(int length, const unsigned char* from, unsigned char* to, RSA* rsa,
                   int padding) {
  return run(software.decrypt, length, from, to, rsa, padding);
}

static void make_method(void) {
  method = RSA_meth_dup(RSA_PKCS1_OpenSSL());
  if (method == NULL) return;
  software.sign = RSA_meth_get_priv_enc(method);
  software.verify = RSA_meth_get_pub_dec(method);
  software.encrypt = RSA_meth_get_pub_enc(method);
  software.decrypt = RSA_meth_get_priv_dec(method);
  RSA_meth_set_priv_enc(method, sign);
  RSA_meth_set_pub_dec(method, verify);
  RSA_meth_set_pub_enc(method, encrypt);
  RSA_meth_set_priv_dec(method, decrypt);
}

const RSA_METHOD* pynq_ecc_rsa_method(void) {
  static pthread_once_t made = PTHREAD_ONCE_INIT;
  pthread_once(&made, make_method);
  return method;
}
