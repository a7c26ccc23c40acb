#include <mbedtls/build_info.h>
#include <mbedtls/ecdh.h>
#include <mbedtls/ecdsa.h>
#include <mbedtls/pk.h>
#include <sys/random.h>

#include "operation.h"

// A zeroed mbedTLS number or point is not yet valid, so prepare() initialises each one.
static mbedtls_ecp_group group, montgomery;
static mbedtls_ecp_point public_key, peer, product;
static mbedtls_mpi private_key, x25519_key, r, s, secret;
static unsigned char digest[48];
static size_t digest_bytes;
static mbedtls_pk_context rsa;
static unsigned char rsa_input[256], rsa_output[256];

static int draw(void* context, unsigned char* bytes, size_t count) {
  (void)context;
  return getrandom(bytes, count, 0) == (ssize_t)count ? 0 : -1;
}

const char* library_version(void) {
  return MBEDTLS_VERSION_STRING_FULL;
}

void prepare(enum curve curve) {
  mbedtls_ecp_group_init(&group);
  mbedtls_ecp_group_init(&montgomery);
  mbedtls_ecp_point_init(&public_key);
  mbedtls_ecp_point_init(&peer);
  mbedtls_ecp_point_init(&product);
  mbedtls_mpi_init(&private_key);
  mbedtls_mpi_init(&x25519_key);
  mbedtls_mpi_init(&r);
  mbedtls_mpi_init(&s);
  mbedtls_mpi_init(&secret);

  const mbedtls_ecp_group_id id =
      curve == P384 ? MBEDTLS_ECP_DP_SECP384R1 : MBEDTLS_ECP_DP_SECP256R1;
  REQUIRE(mbedtls_ecp_group_load(&group, id) == 0);
  REQUIRE(mbedtls_ecp_gen_keypair(&group, &private_key, &public_key, draw, NULL) == 0);
  REQUIRE(mbedtls_ecp_group_load(&montgomery, MBEDTLS_ECP_DP_CURVE25519) == 0);
  REQUIRE(mbedtls_ecp_gen_keypair(&montgomery, &x25519_key, &peer, draw, NULL) == 0);
  digest_bytes = group.nbits / 8;
  REQUIRE(draw(NULL, digest, digest_bytes) == 0);
  sign();
}

void multiply(void) {
  REQUIRE(mbedtls_ecp_mul(&group, &product, &private_key, &public_key, draw, NULL) == 0);
}

void multiply_base(void) {
  REQUIRE(mbedtls_ecp_mul(&group, &product, &private_key, &group.G, draw, NULL) == 0);
}

void ecdh(void) {
  REQUIRE(mbedtls_ecdh_compute_shared(&group, &secret, &public_key, &private_key, draw, NULL) == 0);
}

void muladd(void) {
  REQUIRE(mbedtls_ecp_muladd(&group, &product, &r, &group.G, &s, &public_key) == 0);
}

// With the nonce of RFC 6979, as mbedTLS signs in a handshake.
void sign(void) {
  const mbedtls_md_type_t hash = digest_bytes == 48 ? MBEDTLS_MD_SHA384 : MBEDTLS_MD_SHA256;
  REQUIRE(mbedtls_ecdsa_sign_det_ext(&group, &r, &s, &private_key, digest, digest_bytes, hash, draw,
                                     NULL) == 0);
}

void verify(void) {
  REQUIRE(mbedtls_ecdsa_verify(&group, digest, digest_bytes, &public_key, &r, &s) == 0);
}

void x25519(void) {
  REQUIRE(mbedtls_ecp_mul(&montgomery, &product, &x25519_key, &peer, draw, NULL) == 0);
}

void prepare_rsa(const unsigned char* key, size_t length) {
  mbedtls_pk_init(&rsa);
  REQUIRE(mbedtls_pk_parse_key(&rsa, key, length, NULL, 0, draw, NULL) == 0);
  REQUIRE(draw(NULL, rsa_input + 1, sizeof rsa_input - 1) == 0);
}

void rsa_private(void) {
  REQUIRE(mbedtls_rsa_private(mbedtls_pk_rsa(rsa), draw, NULL, rsa_input, rsa_output) == 0);
}

void rsa_public(void) {
  REQUIRE(mbedtls_rsa_public(mbedtls_pk_rsa(rsa), rsa_input, rsa_output) == 0);
}
