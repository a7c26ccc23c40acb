/* Signatures on certificates and CRLs, and the strength that `tls-cert-profile` asks for. */
#ifndef PYNQ_ECC_SIGNATURE_H
#define PYNQ_ECC_SIGNATURE_H

#include "certificate.h"
#include "pynq_ecc_trust.h"

typedef struct {
  der message, value;
  mbedtls_md_type_t digest;
  mbedtls_pk_type_t scheme;
  void* options; /* of RSA-PSS */
} signature;

signature signature_of(const certificate* subject);

/* This goes through mbedTLS's public-key layer, and so to the core. */
bool signature_verifies(const signature* signed_part, const certificate* signer);

/* Verifying under such an RSA key costs as much as signing, or more. */
bool has_long_exponent(const certificate* subject);

/* These return NULL, or what is too weak. */
const char* strength_check_key(const pynq_ecc_trust* trust, const certificate* subject);
const char* strength_check_digest(const pynq_ecc_trust* trust, const certificate* subject);
const char* strength_check_suite_b(const pynq_ecc_trust* trust, const signature* signed_part,
                                   const certificate* signer);

#endif
