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

/* The arguments are a key's n, e, p, q, dp, dq and qinv. The value of a public operation is secret
 * too, when it is being encrypted. */
static void use_rsa_secrets(char** numbers) {
  mbedtls_rsa_context key;
  mbedtls_rsa_init(&key);
  mbedtls_mpi* const parts[] = {&key.N, &key.E, &key.P, &key.Q, &key.DP, &key.DQ, &key.QP};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
    must(mbedtls_mpi_read_string(parts[i], 16, numbers[i]) || mbedtls_mpi_grow(parts[i], 140));
    if (i >= 2) VALGRIND_MAKE_MEM_UNDEFINED(parts[i]->p, parts[i]->n * sizeof *parts[i]->p);
  }
  key.len = mbedtls_mpi_size(&key.N);
  unsigned char block[MBEDTLS_MPI_MAX_SIZE] = {0, 1, 2, 3};
  VALGRIND_MAKE_MEM_UNDEFINED(block, sizeof block);
  must(pynq_ecc_rsa_public_hook(&key, block, block));
  must(pynq_ecc_rsa_private_hook(&key, fresh_random, NULL, block, block));
}

int main(int count, char** arguments) {
  must(count != 8);
  use_rsa_secrets(arguments + 1);
  use_secrets(MBEDTLS_ECP_DP_SECP384R1);
  use_secrets(MBEDTLS_ECP_DP_SECP256R1);
  use_secrets(MBEDTLS_ECP_DP_CURVE25519);
  return 0;
}
