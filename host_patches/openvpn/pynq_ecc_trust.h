/* For the project's own OpenVPN patch: whom a config trusts, by the rules of a build on OpenSSL.
 * A function that returns text returns NULL for success, or else the cause and any remedy. */
#ifndef PYNQ_ECC_TRUST_H
#define PYNQ_ECC_TRUST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct mbedtls_x509_crt;

/* It starts as zeros. */
typedef struct pynq_ecc_trust {
  int level; /* OpenSSL's security level, from 0 to 3 */
  bool is_suite_b;
  struct pynq_ecc_certificate* authorities;
  size_t authority_count;
  int crls_in_ca;
  struct pynq_ecc_crl* crls;
} pynq_ecc_trust;

void pynq_ecc_set_profile(pynq_ecc_trust* trust, const char* profile);
void pynq_ecc_free_trust(pynq_ecc_trust* trust);
unsigned pynq_ecc_least_dh_bits(const pynq_ecc_trust* trust);

/* `source` is a file's name, or its text if `is_inline`. Certificates are appended to `chain`,
 * which for those of `ca` must outlive `trust`. */
const char* pynq_ecc_load_certificates(struct mbedtls_x509_crt* chain, const char* source,
                                       bool is_inline);
const char* pynq_ecc_load_authorities(pynq_ecc_trust* trust, struct mbedtls_x509_crt* chain,
                                      const char* source, bool is_inline, bool is_server);
/* Whether `ca` may be used with a file in `crl-verify`. */
const char* pynq_ecc_explain_crls_in_ca(const pynq_ecc_trust* trust);
/* Replaces the CRLs. On any error there are none, and OpenVPN then refuses everybody. */
const char* pynq_ecc_load_crls(pynq_ecc_trust* trust, const char* source, bool is_inline);

/* Append the intermediates in `ca` to a lone certificate of our own, and check its strength. */
const char* pynq_ecc_complete_own_chain(const pynq_ecc_trust* trust, struct mbedtls_x509_crt* own);

#define PYNQ_ECC_LONGEST_PATH 16 /* OpenVPN's MAX_CERT_DEPTH */

typedef enum {
  PYNQ_ECC_CLIENT,
  PYNQ_ECC_SERVER,
  PYNQ_ECC_PINNED, /* there is no `ca`, and the caller compares the fingerprint */
} pynq_ecc_peer;

typedef struct {
  struct mbedtls_x509_crt* certificates[PYNQ_ECC_LONGEST_PATH]; /* by depth, the peer's own first */
  bool lacks_crl[PYNQ_ECC_LONGEST_PATH];
  int length;
  int refused_depth;
} pynq_ecc_path;

/* Find the path from what a peer has sent to a root in `ca`, and validate it. */
const char* pynq_ecc_validate_path(const pynq_ecc_trust* trust, struct mbedtls_x509_crt* sent,
                                   pynq_ecc_peer peer, pynq_ecc_path* path);

#endif
