#include "signature.h"

#include <mbedtls/rsa.h>

/* What each of OpenSSL's security levels asks for, in bits. */
static const struct {
  size_t modulus, curve, digest;
} LEVELS[] = {{0, 0, 0}, {1024, 160, 224}, {2048, 224, 224}, {3072, 256, 256}};

/* Some tools make a modulus a bit or two short, and OpenSSL rounds its strength up. */
#define MODULUS_SLACK 8
/* OpenSSL computes with no longer exponent under a modulus above LARGE_MODULUS. */
#define LONGEST_EXPONENT 64
#define LARGE_MODULUS 3072

signature signature_of(const certificate* subject) {
  const mbedtls_x509_crt* const crt = subject->crt;
  return (signature){DER_OF(crt->tbs), DER_OF(crt->sig), crt->sig_md, crt->sig_pk, crt->sig_opts};
}

/* mbedTLS would also take padded and negative numbers, with which anyone could give a certificate
 * another fingerprint. */
static bool is_ecdsa_in_der(der value) {
  der numbers, r, s;
  return der_unwrap(value, DER_SEQUENCE, &numbers) &&
         der_take_integer(&numbers, MBEDTLS_ASN1_INTEGER, &r) && r.p[0] < 0x80 &&
         der_take_integer(&numbers, MBEDTLS_ASN1_INTEGER, &s) && s.p[0] < 0x80 && numbers.len == 0;
}

bool signature_verifies(const signature* signed_part, const certificate* signer) {
  const mbedtls_md_info_t* const digest = mbedtls_md_info_from_type(signed_part->digest);
  const der message = signed_part->message, value = signed_part->value;
  uint8_t hash[MBEDTLS_MD_MAX_SIZE];
  return (signed_part->scheme != MBEDTLS_PK_ECDSA || is_ecdsa_in_der(value)) &&
         mbedtls_md(digest, message.p, message.len, hash) == 0 &&
         mbedtls_pk_verify_ext(signed_part->scheme, signed_part->options, &signer->crt->pk,
                               signed_part->digest, hash, mbedtls_md_get_size(digest), value.p,
                               value.len) == 0;
}

/* Return the digest that Suite B pairs with this key, if it allows the key at all. */
static mbedtls_md_type_t suite_b_digest(const certificate* subject) {
  const mbedtls_ecp_keypair* const key = mbedtls_pk_ec(subject->crt->pk);
  if (key != NULL && key->grp.id == MBEDTLS_ECP_DP_SECP256R1) return MBEDTLS_MD_SHA256;
  if (key != NULL && key->grp.id == MBEDTLS_ECP_DP_SECP384R1) return MBEDTLS_MD_SHA384;
  return MBEDTLS_MD_NONE;
}

bool has_long_exponent(const certificate* subject) {
  const mbedtls_rsa_context* const rsa = mbedtls_pk_rsa(subject->crt->pk);
  return rsa != NULL && mbedtls_mpi_bitlen(&rsa->E) > LONGEST_EXPONENT;
}

const char* strength_check_key(const pynq_ecc_trust* trust, const certificate* subject) {
  const size_t bits = mbedtls_pk_get_bitlen(&subject->crt->pk);
  const mbedtls_rsa_context* const rsa = mbedtls_pk_rsa(subject->crt->pk);
  if (trust->is_suite_b && suite_b_digest(subject) == MBEDTLS_MD_NONE) {
    return "tls-cert-profile suiteb allows only keys on P-256 and P-384";
  }
  if (bits > LARGE_MODULUS && has_long_exponent(subject)) return "its RSA exponent is too long";
  const bool is_enough = rsa ? bits + MODULUS_SLACK >= LEVELS[trust->level].modulus
                             : bits >= LEVELS[trust->level].curve;
  return is_enough ? NULL : "its key is too small for the tls-cert-profile: issue a larger one";
}

const char* strength_check_digest(const pynq_ecc_trust* trust, const certificate* subject) {
  const size_t bits = 8u * mbedtls_md_get_size(mbedtls_md_info_from_type(subject->crt->sig_md));
  if (bits >= LEVELS[trust->level].digest) return NULL;
  return "it is signed with too weak a digest for the tls-cert-profile: issue it with SHA-256";
}

const char* strength_check_suite_b(const pynq_ecc_trust* trust, const signature* signed_part,
                                   const certificate* signer) {
  if (!trust->is_suite_b || signed_part->digest == suite_b_digest(signer)) return NULL;
  return "tls-cert-profile suiteb needs SHA-256 under a P-256 key, and SHA-384 under P-384";
}

unsigned pynq_ecc_least_dh_bits(const pynq_ecc_trust* trust) {
  return (unsigned)LEVELS[trust->level > 0 ? trust->level : 1].modulus;
}
