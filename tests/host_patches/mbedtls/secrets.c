/* For valgrind: call each hook that takes a secret, with the secret marked undefined. The driver
 * marks its random inputs and every result likewise. mbedTLS's own code is not under test. */
#include <stdlib.h>
#include <sys/random.h>
#include <valgrind/memcheck.h>

#include "pynq_ecc_hooks.h"

static void must(int ret) {
  if (ret != 0) abort();
}

static int fresh_random(void* unused, unsigned char* output, size_t count) {
  (void)unused;
  return getentropy(output, count);
}

/* With spare limbs, since the shim has to look at those too. */
static void draw_secret(const mbedtls_ecp_group* group, mbedtls_mpi* secret) {
  mbedtls_mpi_init(secret);
  must(mbedtls_ecp_gen_privkey(group, secret, fresh_random, NULL));
  must(mbedtls_mpi_grow(secret, 20));
  VALGRIND_MAKE_MEM_UNDEFINED(secret->p, secret->n * sizeof *secret->p);
}

static void publish(mbedtls_mpi* number) {
  VALGRIND_MAKE_MEM_DEFINED(number->p, number->n * sizeof *number->p);
}

static void use_secrets(mbedtls_ecp_group_id curve) {
  static const unsigned char hash[48] = {1, 2, 3};
  mbedtls_ecp_group group;
  mbedtls_ecp_point public_key, product;
  mbedtls_mpi key, nonce, r, s;
  mbedtls_ecp_group_init(&group);
  mbedtls_ecp_point_init(&public_key);
  mbedtls_ecp_point_init(&product);
  mbedtls_mpi_init(&r);
  mbedtls_mpi_init(&s);
  must(mbedtls_ecp_group_load(&group, curve));
  draw_secret(&group, &key);
  draw_secret(&group, &nonce);

  must(pynq_ecc_mul(&group, &public_key, &key, &group.G));
  publish(&public_key.X);
  publish(&public_key.Y);
  publish(&public_key.Z);
  must(pynq_ecc_mul(&group, &product, &nonce, &public_key));
  if (curve == MBEDTLS_ECP_DP_CURVE25519) return;
  must(pynq_ecc_ecdh(&group, &r, &public_key, &nonce));
  must(pynq_ecc_muladd(&group, &product, &key, &group.G, &nonce, &public_key));
  must(pynq_ecc_sign(&group, &r, &s, &key, &nonce, hash, sizeof hash));
}

int main(void) {
  use_secrets(MBEDTLS_ECP_DP_SECP384R1);
  use_secrets(MBEDTLS_ECP_DP_SECP256R1);
  use_secrets(MBEDTLS_ECP_DP_CURVE25519);
  return 0;
}
