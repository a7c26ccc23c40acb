/* Read a CRL (RFC 5280, 5). mbedTLS's own reader refuses every critical extension. */
#ifndef PYNQ_ECC_CRL_H
#define PYNQ_ECC_CRL_H

#include "certificate.h"
#include "signature.h"

typedef struct {
  der serial;
  bool is_released; /* by the reason removeFromCRL */
} crl_entry;

typedef struct pynq_ecc_crl {
  struct pynq_ecc_crl* next;
  der issuer;
  der_time this_update, next_update;
  authority_key authority;
  point_name point;
  bool only_leaves, only_cas, only_attributes, only_some_reasons, is_indirect, is_delta;
  bool has_unknown_critical_extension, names_other_issuers;
  crl_entry* entries; /* sorted */
  size_t entry_count;
  signature signed_part; /* whose scheme is MBEDTLS_PK_NONE if mbedTLS lacks it */
  uint8_t* known_signer; /* a copy of the public key that has verified it */
  size_t known_signer_size;
  uint8_t data[];
} crl;

/* Returns NULL if it is malformed. */
crl* crl_decode(const uint8_t* data, size_t length);
void crl_free(crl* list);

bool crl_has(const crl* list, crl_entry entry);

/* A signature is verified once, and not for each handshake. */
bool crl_is_signed_by(crl* list, const certificate* signer);

#endif
