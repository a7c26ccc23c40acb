/* What path validation needs of a certificate, beyond what mbedTLS reads. */
#ifndef PYNQ_ECC_CERTIFICATE_H
#define PYNQ_ECC_CERTIFICATE_H

#include <mbedtls/x509_crt.h>

#include "der.h"

/* The numbers of X.509's extensions, under 2.5.29. */
enum {
  EXTENSION_SUBJECT_KEY = 14,
  EXTENSION_KEY_USAGE = 15,
  EXTENSION_ALTERNATIVE_NAMES = 17,
  EXTENSION_BASIC_CONSTRAINTS = 19,
  EXTENSION_REASON = 21,
  EXTENSION_DELTA_CRL = 27,
  EXTENSION_ISSUING_POINT = 28,
  EXTENSION_CERTIFICATE_ISSUER = 29,
  EXTENSION_NAME_CONSTRAINTS = 30,
  EXTENSION_DISTRIBUTION_POINTS = 31,
  EXTENSION_POLICIES = 32,
  EXTENSION_POLICY_MAPPINGS = 33,
  EXTENSION_AUTHORITY_KEY = 35,
  EXTENSION_POLICY_CONSTRAINTS = 36,
  EXTENSION_PURPOSES = 37,
  EXTENSION_INHIBIT_ANY_POLICY = 54,
};

typedef struct {
  der key, issuer, serial;
} authority_key;

/* A distribution point's name is either general names, or an RDN under the CRL's issuer. */
typedef struct {
  der full, relative;
} point_name;

typedef struct {
  point_name name;
  bool has_reasons;
  der crl_issuers;
} distribution_point;

typedef struct pynq_ecc_certificate {
  mbedtls_x509_crt* crt;
  der subject, issuer, serial;
  der_time not_before, not_after;
  der key_id, alternative_names, permitted, excluded, distribution_points;
  authority_key authority;
  bool has_basic_constraints, is_ca, has_key_usage, has_netscape_type, has_name_constraints;
  int longest_path;                 /* of intermediates below it, or INT_MAX */
  uint8_t key_usage, netscape_type; /* all ones without the extension */
  bool is_for_clients, is_for_servers;
  bool is_self_issued, is_self_signed;
  const char* unsupported; /* why no path may hold it, or NULL */
  /* Between two certificates of `ca`, a signature is verified only once. */
  const struct pynq_ecc_certificate* known_signer;
} certificate;

/* As mbedtls_x509_crt_parse_der(), but leaves critical extensions to path validation. */
int certificate_append(mbedtls_x509_crt* chain, const uint8_t* data, size_t length);

/* Return an array for the caller to free, or NULL if any of the chain is malformed. */
certificate* certificate_decode_all(mbedtls_x509_crt* chain, size_t* count);

/* Whether names, key identifiers and algorithms fit. The signature is not verified. */
bool certificate_may_have_issued(const certificate* issuer, const certificate* subject);

bool authority_key_decode(authority_key* decoded, der value);
bool authority_key_fits(const authority_key* wanted, const certificate* issuer);

/* Takes the optional name that a distribution point starts with. Returns false if malformed. */
bool point_name_take(der* fields, point_name* name);
bool distribution_point_take(der* points, distribution_point* point);

#endif
